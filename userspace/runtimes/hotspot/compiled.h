/* A copy of an nmethod: its instructions, and which methods are running at the sites where the compiler noted that. */
#pragma once

#include "runtimes/hotspot/method.h"

#define NO_SCOPE UINT32_MAX

struct java_site {
	uint32_t offset; /* in the blob, of the end of the code that it describes */
	uint32_t scope; /* until the scopes are read, the JVM's offset of it */
};

/* One method that is running. The others of a chain were inlined into its outermost. */
struct java_scope {
	uint32_t caller, method;
	int32_t bytecode;
};

struct compiled {
	uint64_t blob;
	uint32_t code_start, frame_complete, stubs; /* offsets in the blob */
	uint32_t frame_size;
	struct byte_vec code;
	struct VEC(struct java_site) sites;
	struct VEC(struct java_scope) scopes;
	struct VEC(struct java_method) methods; /* the first is the one that was compiled */
};

/* The code and the sites, which is all that stepping needs; and then the rest. `compiled` starts as zeros, and the
 * caller ends it in any case. */
MUST_USE bool compiled_read_code(const struct jvm *jvm, uint64_t blob, struct compiled *compiled);
MUST_USE bool compiled_read_methods(const struct jvm *jvm, struct compiled *compiled);
void compiled_deinit(struct compiled *compiled);

/* The first site past an offset, or NULL. */
const struct java_site *compiled_site_after(const struct compiled *compiled, uint32_t offset);
void compiled_frames(const struct compiled *compiled, uint32_t position, const struct runtime_options *options,
		     struct profile *profile, struct u32_vec *frames);
