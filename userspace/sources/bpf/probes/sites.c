#include "sources/bpf/probes/sites.h"

#include "arch/arch.h"
#include "runtimes/own_table.h"

_Static_assert(MOST_PROBED_ARGUMENT <= ARCH_ARGUMENTS, "only arguments in registers can be read");

/* operator new, strdup and reallocarray call one of these. calloc's other factor is its first argument. */
static const struct allocator {
	const char *name;
	enum probe_role role;
	unsigned size_argument;
} allocators[] = {
	{ "malloc", PROBE_MALLOC, 1 },
	{ "calloc", PROBE_CALLOC, 2 },
	{ "realloc", PROBE_OUTER_ALLOCATOR, 2 },
	{ "aligned_alloc", PROBE_OUTER_ALLOCATOR, 2 },
	{ "memalign", PROBE_OUTER_ALLOCATOR, 2 },
	{ "posix_memalign", PROBE_OUTER_ALLOCATOR, 3 },
	{ "valloc", PROBE_OUTER_ALLOCATOR, 1 },
	{ "pvalloc", PROBE_OUTER_ALLOCATOR, 1 },
};

struct search {
	struct probe_pattern_vec *patterns;
	const bool *fits_file; /* for each pattern */
	bool allocs, has_counts;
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

	for (size_t i = 0; search->allocs && i < ARRAY_LEN(allocators); i++) {
		if (strcmp(raw_name, allocators[i].name) == 0)
			add_site(search, offset, allocators[i].role, allocators[i].size_argument);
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
			arguments = arch_of_host()->arguments;
		vec_push(sites, { offset, key->role, arguments[key->argument ? key->argument - 1 : 0], key->argument });
	}
}

void probe_sites_find(struct symbolizer *symbolizer, struct file *file, struct probe_pattern_vec *patterns, bool allocs,
		      struct probe_site_vec *sites)
{
	AUTO_FREE bool *fits_file = mem_array(patterns->len, sizeof(*fits_file));
	struct search search = { patterns, fits_file, allocs, false, TABLE_OF_KEYS(struct site_key) };
	bool is_wanted = allocs;

	for (size_t i = 0; i < patterns->len; i++) {
		fits_file[i] = probe_pattern_fits_file(&patterns->items[i], file_path(file));
		patterns->items[i].module_was_seen |= fits_file[i];
		is_wanted |= fits_file[i];
	}
	if (is_wanted)
		symbolizer_each_function(symbolizer, file, visit, &search);
	place_sites(&search, file, sites);
	table_deinit(&search.sites);
}
