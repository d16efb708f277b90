/* The pieces of code that a runtime has announced, in the order of their announcement. They may overlap. */
#pragma once

#include "base/interner.h"

/* Far above what runtimes write, and about 300 MB together. */
#define CODE_MAP_MOST_ENTRIES (4u << 20)
#define CODE_MAP_MOST_NAME_BYTES (128u << 20)
#define CODE_MAP_LONGEST_NAME 4096 /* longer ones are cut */

struct code_entry {
	uint64_t start, time;
	uint32_t size, name;
};

struct code_map {
	struct VEC(struct code_entry) entries;
	struct interner names;
	struct table buckets;
	struct VEC(struct code_link) links;
	size_t name_bytes;
	bool full; /* an entry was dropped. It may have replaced any other, so nothing is found from then on. */
};

void code_map_init(struct code_map *map);
void code_map_deinit(struct code_map *map);
/* `time` is 0 where the format has none. An empty piece, or one over 256 MiB, is ignored. */
void code_map_add(struct code_map *map, uint64_t start, uint64_t size, uint64_t time, const char *name, size_t length);
/* The name of the newest code at `address` that was announced by `time`. Failing that, of the oldest that was announced
 * later, since an agent may hear of code after it first ran. Else NULL. Valid as long as the map. */
const char *code_map_find(const struct code_map *map, uint64_t address, uint64_t time);
