/* A Java method's names and lines, from the JVM's metadata, which the collector does not move. */
#pragma once

#include "runtimes/hotspot/jvm.h"
#include "runtimes/runtime.h"

#define JAVA_MODULE "[java]"

struct java_line {
	uint16_t bytecode, line;
};

struct java_method {
	char *name; /* with its class */
	char *descriptor, *file; /* either may be NULL */
	uint64_t identity;
	uint32_t first_line;
	struct VEC(struct java_line) lines;
};

/* The caller ends `method` in either case. */
MUST_USE bool java_method_read(const struct jvm *jvm, uint64_t address, struct java_method *method);
void java_method_deinit(struct java_method *method);
/* `bytecode` is an index, or -1. */
struct frame java_method_frame(const struct java_method *method, int32_t bytecode,
			       const struct runtime_options *options, struct profile *profile);
