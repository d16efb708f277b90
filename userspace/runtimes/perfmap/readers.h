/* The two formats in which runtimes announce their code. Both grow while we read them. */
#pragma once

#include "runtimes/perfmap/code_map.h"

/* Zeroed for the start of a file. */
struct jit_position {
	uint64_t offset;
	struct interval written; /* the caller says when what comes next was written, for a file that does not */
	uint64_t newest; /* jitdump: the time of its last record */
	bool in_long_line; /* perf map: the rest of a line that was cut comes next */
	bool foreign_clock; /* jitdump: its timestamps are not on the monotonic clock */
};

/* Adds the whole entries between `position` and `size`, and leaves `position` before any unfinished one.
 * Returns false if the file is damaged, so that nothing past `position` can ever be read. */
typedef bool jit_reader(int fd, uint64_t size, struct jit_position *position, struct code_map *map);

jit_reader perf_map_read, jitdump_read;
