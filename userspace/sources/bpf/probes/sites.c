#include "sources/bpf/probes/sites.h"

#include "arch/arch.h"
#include "runtimes/own_table.h"
#include "sources/bpf/probes/allocators.h"
#include "sources/bpf/probes/exits.h"

_Static_assert(MOST_PROBED_ARGUMENT <= ARCH_ARGUMENTS, "only arguments in registers can be read");

struct search {
	struct probe_pattern_vec *patterns;
	const bool *fits_file; /* for each pattern */
	bool allocs, leaks, has_counts, has_heap;
	struct table sites; /* aliases give one site twice */
};

struct site_key {
	uint64_t offset;
	uint32_t role, argument;
};

static void add_site(struct search *search, uint64_t offset, enum probe_role role, unsigned argument)
{
	table_insert(&search->sites, &(struct site_key){ offset, role, argument }, NULL);
}

static void visit(void *context, const char *name, const char *raw_name, uint64_t offset)
{
	struct search *search = context;
	struct allocator allocator;

	if (search->allocs && allocator_find(raw_name, search->leaks, &allocator)) {
		add_site(search, offset, allocator.role, allocator.size_argument);
		search->has_heap |= allocator.role == PROBE_MALLOC && strstr(raw_name, "malloc");
	}
	for (size_t i = 0; i < search->patterns->len; i++) {
		struct probe_pattern *pattern = &search->patterns->items[i];

		if (!search->fits_file[i] ||
		    (!probe_pattern_fits_name(pattern, name) && strcmp(pattern->glob, raw_name) != 0))
			continue;
		pattern->has_matched = search->has_counts = true;
		add_site(search, offset, PROBE_COUNT, 0);
		if (pattern->argument)
			add_site(search, offset, pattern->is_int ? PROBE_COUNT_INT : PROBE_COUNT_WORD,
				 pattern->argument);
	}
}

static void add_exits(struct search *search, const struct file *file)
{
	AUTO(elf_file) elf = file_open_elf(file);
	AUTO_VEC struct function_ranges functions = elf ? function_ranges_read(elf) : (struct function_ranges){ 0 };

	for (size_t i = 0, entries = search->sites.len; elf && i < entries; i++) {
		struct site_key entry = *(const struct site_key *)table_key(&search->sites, i);
		CLEANUP(exits_deinit) struct exits exits = { 0 };

		if (entry.role < PROBE_MALLOC || entry.role > PROBE_MREMAP)
			continue;
		exits_find(elf, &functions, entry.offset, &exits);
		vec_each (offset, &exits.returns)
			add_site(search, *offset, PROBE_RETURN, 0);
		for (size_t j = 0; entry.role == PROBE_CALLOC && j < exits.departures.len; j++)
			add_site(search, exits.departures.items[j], PROBE_DEPARTURE, 2);
	}
}

/* Counts come first, since only their numbers are limited. */
static int compare_sites(const void *left, const void *right)
{
	const struct probe_site *a = left;
	const struct probe_site *b = right;
	int order = COMPARE(a->role >= PROBE_MALLOC, b->role >= PROBE_MALLOC);

	order = order || a->role < PROBE_MALLOC ? order : COMPARE(b->role, a->role);
	order = order ? order : COMPARE(a->offset, b->offset);
	return order ? order : COMPARE(a->argument, b->argument);
}

static void place_sites(const struct search *search, const struct file *file, struct probe_site_vec *sites)
{
	/* Allocators are C, and reading a table is not cheap. */
	AUTO(elf_file) elf = search->has_counts ? file_open_elf(file) : NULL;
	AUTO(own_table) own = elf ? own_table_read(elf) : NULL;

	for (size_t i = 0; i < search->sites.len; i++) {
		const struct site_key *key = table_key(&search->sites, i);
		uint64_t offset = key->offset;
		const uint8_t *arguments =
			own && key->role < PROBE_MALLOC ? own->reader->place_probe(own, elf, &offset) : NULL;

		if (!arguments)
			arguments = arch_native.arguments;
		uint8_t reg = key->role == PROBE_RETURN ? arch_native.result
							: arguments[key->argument ? key->argument - 1 : 0];
		/* Any other file's mmap, free or operator new only leads to an allocator's. */
		if (key->role < PROBE_MALLOC || !search->leaks || search->has_heap)
			vec_push(sites, { offset, key->role, reg, key->argument });
	}
	vec_sort(sites, compare_sites);
}

void probe_sites_find(struct symbolizer *symbolizer, struct file *file, struct probe_pattern_vec *patterns,
		      const struct capture_options *options, struct probe_site_vec *sites)
{
	AUTO_FREE bool *fits_file = mem_array(patterns->len, sizeof(*fits_file));
	struct search search = { patterns, fits_file, options->allocs, options->leaks,
				 .sites = TABLE_OF_KEYS(struct site_key) };
	bool is_wanted = options->allocs;

	for (size_t i = 0; i < patterns->len; i++) {
		fits_file[i] = probe_pattern_fits_file(&patterns->items[i], file_path(file));
		patterns->items[i].module_was_seen |= fits_file[i];
		is_wanted |= fits_file[i];
	}
	if (is_wanted)
		symbolizer_each_function(symbolizer, file, visit, &search);
	if (search.leaks && search.has_heap)
		add_exits(&search, file);
	place_sites(&search, file, sites);
	table_deinit(&search.sites);
}
