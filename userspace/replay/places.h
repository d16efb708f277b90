/* What is at an address in a recording's user code: its frames, and its rule for a walk. Each is worked out once. */
#pragma once

#include "bpf/abi/unwind.h"
#include "replay/binaries.h"
#include "replay/tasks.h"

/* The owner sets the first field. */
struct places {
	struct binaries *binaries;
	struct symbolizer *symbolizer;
	struct tables *tables;
	int tables_fd;
	bool has_tried_tables;
	struct table known; /* struct place_key -> struct place */
	struct u32_vec frames; /* of those */
	struct table maps; /* PID -> struct saved_map * */
	size_t map_bytes, named;
};

void places_init(struct places *places);
void places_deinit(struct places *places);

/* Appends the frames for an address in `region`, which may be NULL, outermost first. */
void places_name(struct places *places, const struct region *region, uint64_t address, struct u32_vec *frames);
struct unwind_rule places_rule(struct places *places, const struct region *region, uint64_t address);
