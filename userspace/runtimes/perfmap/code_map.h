/* The pieces of code that a runtime has announced, in the order of their announcement. They may overlap. */
#pragma once

#include "base/clock.h"
#include "base/interner.h"

#define CODE_MAP_LONGEST_NAME 4096 /* longer ones are cut */
#define CODE_MAP_REGION_SHIFT 20

struct code_entry {
	uint64_t start;
	struct interval announced;
	uint32_t size, name;
};

struct code_map {
	/* The owner may set these two. */
	size_t most_bytes;
	const struct table *regions; /* if not NULL, small pieces are kept only in these: addresses shifted right */

	struct VEC(struct code_entry) entries;
	struct interner names;
	struct table buckets;
	struct VEC(struct code_link) links;
	size_t name_bytes;
	bool full; /* an entry was dropped. It may have replaced any other, so all are gone. */
};

void code_map_init(struct code_map *map);
void code_map_deinit(struct code_map *map);
/* An estimate. */
size_t code_map_bytes(const struct code_map *map);
/* An empty piece, or one over 256 MiB, is ignored. */
void code_map_add(struct code_map *map, uint64_t start, uint64_t size, struct interval announced, const char *name,
		  size_t length);
/* The name of the newest code at `address` that was announced by then. Failing that, of the oldest that was announced
 * later, since an agent may hear of code after it first ran. Else NULL, with `*varies` set if that is because the
 * address may have had several names within `when`. Valid as long as the map. */
const char *code_map_find(const struct code_map *map, uint64_t address, struct interval when, bool *varies);
