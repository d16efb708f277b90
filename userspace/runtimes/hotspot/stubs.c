#include "runtimes/hotspot/stubs.h"

#include "runtimes/hotspot/tables.h"

enum { MOST_ROUTINES = 2048 };

/* A StubCodeDesc, which the JVM's tables do not describe. JDK 8 has a number before the bounds. */
struct description {
	uint64_t next, group, name, bounds[3];
};

bool stubs_read(const struct jvm *jvm, const struct hotspot_record *record, struct stubs *stubs)
{
	uint64_t blob = record->address, end = jvm_place(jvm, blob, JVM_BLOB_CODE_END);
	uint32_t list = jvm->layout->symbols[HOTSPOT_STUB_LIST];
	bool has_routines = list && jvm_word(jvm, record->identity) == HOTSPOT_STUB_ROUTINES;
	struct description each = { has_routines ? jvm_word(jvm, jvm->layout->bias + list) : 0 };

	for (int i = 0; i < MOST_ROUTINES && each.next && memory_read(jvm->memory, each.next, &each, sizeof(each));
	     i++) {
		const uint64_t *bounds = each.bounds + jvm_has(jvm, JVM_ONLY_HEAP);
		struct stub_routine routine = { (uint32_t)(bounds[0] - blob), (uint32_t)(bounds[1] - blob) };

		if (blob < bounds[0] && bounds[0] < bounds[1] && bounds[1] <= end &&
		    *memory_string(jvm->memory, each.name, routine.name, sizeof(routine.name)))
			vec_push(&stubs->routines, routine);
	}
	return *memory_string(jvm->memory, record->identity, stubs->name, sizeof(stubs->name));
}

const char *stubs_name_at(const struct stubs *stubs, uint32_t offset)
{
	vec_each (routine, &stubs->routines) {
		if (routine->start <= offset && offset < routine->end)
			return routine->name;
	}
	return stubs->name;
}
