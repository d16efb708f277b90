/* The names of a blob that is no Java method, and of the routines in it. */
#pragma once

#include "runtimes/hotspot/jvm.h"

#define STUB_NAME_SIZE 64

struct stub_routine {
	uint32_t start, end; /* offsets in the blob */
	char name[STUB_NAME_SIZE];
};

struct stubs {
	char name[STUB_NAME_SIZE];
	struct VEC(struct stub_routine) routines; /* the caller frees them */
};

bool stubs_read(const struct jvm *jvm, const struct hotspot_record *record, struct stubs *stubs);
const char *stubs_name_at(const struct stubs *stubs, uint32_t offset);
