/* The perf map that a process left behind, for a recording that another program made. It has no times, so an address
 * that it gives to several functions gets none of their names. */
#pragma once

#include "profile/profile.h"

struct saved_map;

/* NULL if there is none. It takes at most `room` bytes of memory, which it adds to `*used`. */
struct saved_map *saved_map_read(uint32_t pid, size_t room, size_t *used);
void saved_map_destroy(struct saved_map *map);
bool saved_map_find(const struct saved_map *map, uint64_t address, bool signatures, struct profile *profile,
		    struct frame *frame);
