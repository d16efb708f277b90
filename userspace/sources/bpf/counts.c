#include "sources/bpf/counts.h"

#include <bpf/bpf.h>
#include <errno.h>

enum { BATCH = 1024 };

void counts_switch(const struct program *program, uint32_t next_window)
{
	__atomic_store_n(&program->control->window, next_window, __ATOMIC_SEQ_CST);
	for (unsigned cpu = 0; cpu < program->cpus; cpu++) {
		while (__atomic_load_n(&program->totals[cpu].sides[~next_window & 1].active, __ATOMIC_SEQ_CST))
			usleep(50);
	}
}

static void read_map(int map, struct window *window)
{
	AUTO_FREE struct count_key *keys = mem_array(BATCH, sizeof(*keys));
	AUTO_FREE struct count_value *values = mem_array(BATCH, sizeof(*values));
	uint64_t position = 0;
	bool is_first = true;

	/* The last batch comes with ENOENT. */
	for (int result = 0; result == 0; is_first = false) {
		uint32_t count = BATCH;

		result = bpf_map_lookup_and_delete_batch(map, is_first ? NULL : &position, &position, keys, values,
							 &count, NULL);
		for (uint32_t i = 0; i < count && (result == 0 || result == -ENOENT); i++)
			window_add_value(window, &keys[i], &values[i]);
	}
}

void counts_read(const struct program *program, struct window *window)
{
	unsigned side = window->number & 1;

	read_map(program->counts[side], window);
	for (unsigned cpu = 0; cpu < program->cpus; cpu++) {
		struct side_totals *totals = &program->totals[cpu].sides[side];

		window_add_totals(window, totals);
		/* A program that has yet to see the switch may still raise `active` and lower it again. */
		memset(&totals->taken, 0, sizeof(*totals) - offsetof(struct side_totals, taken));
	}
	for (size_t i = 0; i < program->probe_count; i++) {
		struct probe_totals *probe = &program->probes[i * 2 + side];

		if (!probe->calls)
			continue;
		vec_resize(&window->probes, i + 1);
		window->probes.items[i] = *probe;
		memset(probe, 0, sizeof(*probe));
	}
}
