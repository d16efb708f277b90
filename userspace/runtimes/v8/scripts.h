/* Scripts' names and lines. V8 finds a script's lines only when it needs them, so they are read from its source, once.
 */
#pragma once

#include "base/table.h"
#include "runtimes/v8/heap.h"

struct script {
	char *name;
	int32_t line_offset, column_offset;
	bool has_lines;
	struct u32_vec line_starts; /* but for the first */
	uint64_t last_used;
};

struct scripts {
	struct table by_key;
	uint64_t uses;
	size_t bytes;
};

struct source_place {
	uint32_t line, column; /* from 1, or 0 if they are not known */
};

struct scripts *scripts_create(void);
void scripts_destroy(void *state);
/* NULL if it cannot be read. It is valid until the next trim. */
const struct script *scripts_find(struct scripts *scripts, const struct v8_heap *heap, uint64_t isolate,
				  uint64_t address);
void scripts_trim(struct scripts *scripts);
struct source_place script_place(const struct script *script, int64_t position);
