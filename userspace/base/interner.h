/* The one interner: gives each distinct run of bytes (a name, a stack) a small number.
 *
 * A zeroed interner is ready. Number 0 is always the empty run, and the others count up from 1. Stored bytes never
 * move, are aligned to 4 and are followed by a NUL byte. */
#pragma once

#include "base/table.h"
#include "base/vec.h"

struct interned {
	const void *bytes;
	size_t size;
};

struct interner {
	struct table_slot *slots; /* an entry is a run's number, one more than its place in `runs` */
	size_t slot_count;
	struct VEC(struct interned) runs;
	struct VEC(char *) blocks;
	size_t block_size, block_used;
};

#define AUTO_INTERNER __attribute__((cleanup(interner_deinit)))
#define INTERNER_ABSENT UINT32_MAX

void interner_deinit(struct interner *interner);
uint32_t interner_add(struct interner *interner, const void *bytes, size_t size);
uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);

/* One more than the highest number. */
static inline size_t interner_count(const struct interner *interner)
{
	return interner->runs.len + 1;
}

static inline struct interned interner_get(const struct interner *interner, uint32_t id)
{
	static const uint32_t empty = 0;

	return id ? interner->runs.items[id - 1] : (struct interned){ &empty, 0 };
}

/* NULL counts as "". */
static inline uint32_t interner_add_string(struct interner *interner, const char *text)
{
	return text ? interner_add(interner, text, strlen(text)) : 0;
}

static inline const char *interner_string(const struct interner *interner, uint32_t id)
{
	return interner_get(interner, id).bytes;
}
