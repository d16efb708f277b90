#include "sources/bpf/probes/sites.h"

#include "base/text.h"

static const enum unwind_register c_arguments[MOST_PROBED_ARGUMENT] = { UNWIND_DI, UNWIND_SI, UNWIND_DX,
									UNWIND_CX, UNWIND_R8, UNWIND_R9 };
static const enum unwind_register go_arguments[MOST_PROBED_ARGUMENT] = { UNWIND_AX, UNWIND_BX, UNWIND_CX,
									 UNWIND_DI, UNWIND_SI, UNWIND_R8 };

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
	bool allocs, is_go;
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

	search->is_go |= text_starts_with(raw_name, "runtime.goexit");
	for (size_t i = 0; search->allocs && i < ARRAY_LEN(allocators); i++) {
		if (strcmp(raw_name, allocators[i].name) == 0)
			add_site(search, offset, allocators[i].role, allocators[i].size_argument);
	}
	for (size_t i = 0; i < search->patterns->len; i++) {
		struct probe_pattern *pattern = &search->patterns->items[i];

		if (!search->fits_file[i] ||
		    (!probe_pattern_fits_name(pattern, name) && strcmp(pattern->glob, raw_name) != 0))
			continue;
		pattern->has_matched = true;
		add_site(search, offset, PROBE_COUNT, 0);
		if (pattern->argument)
			add_site(search, offset, pattern->is_int ? PROBE_COUNT_INT : PROBE_COUNT_WORD,
				 pattern->argument);
	}
}

/* A Go function starts over when its stack has had to grow, or it was asked to yield. The instruction after its check,
 * "cmp 16(%r14), REGISTER; jbe", runs once for each call. Returns 0 if there is no check. */
static size_t go_prologue_size(int fd, uint64_t offset)
{
	static const struct {
		uint8_t start[3];
		size_t size;
	} leads[] = { { { 0x49, 0x3b, 0x66 }, 0 },
		      { { 0x4c, 0x8d, 0x64 }, 5 },
		      { { 0x4c, 0x8d, 0xa4 }, 8 },
		      { { 0x49, 0x89, 0xe4 }, 12 },
		      { { 0x49, 0x89, 0xe4 }, 16 } };
	uint8_t code[32];

	if (pread(fd, code, sizeof(code), (off_t)offset) != sizeof(code))
		return 0;
	for (size_t i = 0; i < ARRAY_LEN(leads); i++) {
		const uint8_t *check = code + leads[i].size;

		if (memcmp(code, leads[i].start, sizeof(leads[i].start)) != 0 ||
		    memcmp(check + 1, "\x3b\x66\x10", 3) != 0)
			continue;
		if (check[4] == 0x76)
			return leads[i].size + 6;
		if (check[4] == 0x0f && check[5] == 0x86)
			return leads[i].size + 10;
	}
	return 0;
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
	AUTO_CLOSE int fd = search.is_go ? file_open(file) : -1;
	for (size_t i = 0; i < search.sites.len; i++) {
		const struct site_key *key = table_key(&search.sites, i);
		const enum unwind_register *registers =
			search.is_go && key->role < PROBE_MALLOC ? go_arguments : c_arguments;

		vec_push(sites, { key->offset + (fd >= 0 ? go_prologue_size(fd, key->offset) : 0), key->role,
				  registers[key->argument ? key->argument - 1 : 0], key->argument });
	}
	table_deinit(&search.sites);
}
