/* Reading a JVM's structs, by the fields that bpf/runtimes/hotspot/fields.def lists. What cannot be read is 0. */
#pragma once

#include "base/cursor.h"
#include "bpf/abi/unwind.h"
#include "runtimes/memory.h"

struct jvm {
	const struct memory *memory;
	const struct hotspot_process *layout;
};

static inline bool jvm_has(const struct jvm *jvm, enum hotspot_field field)
{
	return jvm->layout->widths[field];
}

/* A field's offset, or a type's size. */
static inline uint64_t jvm_value(const struct jvm *jvm, enum hotspot_field field)
{
	return jvm->layout->values[field];
}

static inline uint64_t jvm_word(const struct jvm *jvm, uint64_t address)
{
	return memory_number(jvm->memory, address, sizeof(uint64_t));
}

static inline uint64_t jvm_get(const struct jvm *jvm, uint64_t object, enum hotspot_field field)
{
	size_t width = jvm->layout->widths[field];

	return width && width <= 8 ? memory_number(jvm->memory, object + jvm_value(jvm, field), width) : 0;
}

static inline uint64_t jvm_static(const struct jvm *jvm, enum hotspot_field field)
{
	return jvm_get(jvm, jvm->layout->bias, field);
}

/* A place in a blob, which is kept as an address or as an offset, by version. This gives the address. */
static inline uint64_t jvm_place(const struct jvm *jvm, uint64_t blob, enum hotspot_field field)
{
	return jvm_get(jvm, blob, field) + (jvm->layout->widths[field] == 8 ? 0 : blob);
}

/* The text of the Symbol at an index of a constant pool, or at an address; or NULL. The caller frees it. */
char *jvm_pool_symbol(const struct jvm *jvm, uint64_t pool, uint64_t index);
char *jvm_symbol(const struct jvm *jvm, uint64_t symbol);
/* A number in HotSpot's UNSIGNED5 coding. */
uint32_t jvm_next_number(const struct jvm *jvm, struct cursor *cursor);
