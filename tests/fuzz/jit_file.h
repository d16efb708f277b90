/* What the fuzzers of both JIT formats do: read the input as a file that grows, and as a whole one. */
#pragma once

#include "runtimes/perfmap/names.h"
#include "runtimes/perfmap/readers.h"

#include <assert.h>
#include <sys/mman.h>

static inline void fuzz_jit_file(jit_reader *read_entries, const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);
	AUTO(profile) profile = profile_create();
	struct jit_position at_once = { 0 }, in_steps = { 0 };
	struct code_map whole, grown;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	code_map_init(&whole);
	code_map_init(&grown);
	read_entries(fd, size, &at_once, &whole);
	for (size_t third = 1; third <= 3; third++)
		read_entries(fd, size * third / 3, &in_steps, &grown);
	assert(grown.entries.len == whole.entries.len && in_steps.offset == at_once.offset);

	vec_each (entry, &whole.entries) {
		bool varies;
		const char *name = code_map_find(&whole, entry->start + entry->size - 1, entry->announced, &varies);

		assert(name || whole.entries.len > 4096);
		jit_name_frame(profile, interner_string(&whole.names, entry->name), entry->size & 1);
	}
	code_map_deinit(&whole);
	code_map_deinit(&grown);
}
