#include "sources/bpf/probes/allocators.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

struct row {
	const char *name;
	struct allocator is;
};

/* strdup, reallocarray and the standard libraries' operator new call one of these. */
static const struct row standard[] = {
	{ "malloc", { PROBE_MALLOC, 1 } },
	{ "calloc", { PROBE_CALLOC, 2 } },
	{ "realloc", { PROBE_REALLOC, 2 } },
	{ "aligned_alloc", { PROBE_OUTER_ALLOCATOR, 2 } },
	{ "memalign", { PROBE_OUTER_ALLOCATOR, 2 } },
	{ "posix_memalign", { PROBE_POSIX_MEMALIGN, 3 } },
	{ "valloc", { PROBE_OUTER_ALLOCATOR, 1 } },
	{ "pvalloc", { PROBE_OUTER_ALLOCATOR, 1 } },
};

static const struct row more[] = {
	{ "free", { PROBE_FREE, 1 } },
	{ "free_sized", { PROBE_FREE, 1 } },
	{ "free_aligned_sized", { PROBE_FREE, 1 } },
	{ "tc_free_sized", { PROBE_FREE, 1 } },
	{ "mallocx", { PROBE_MALLOC, 1 } },
	{ "rallocx", { PROBE_REALLOC, 2 } },
	{ "dallocx", { PROBE_FREE, 1 } },
	{ "sdallocx", { PROBE_FREE, 1 } },
	{ "mmap", { PROBE_MMAP, 2 } },
	{ "mmap64", { PROBE_MMAP, 2 } },
	{ "mremap", { PROBE_MREMAP, 2 } },
	{ "munmap", { PROBE_MUNMAP, 2 } },
};

static bool find_row(const struct row *rows, size_t count, const char *name, struct allocator *found)
{
	for (size_t i = 0; i < count; i++) {
		if (strcmp(name, rows[i].name) == 0) {
			*found = rows[i].is;
			return true;
		}
	}
	return false;
}

static bool skip(const char **text, const char *prefix)
{
	if (!text_starts_with(*text, prefix))
		return false;
	*text += strlen(prefix);
	return true;
}

/* The forms of new and delete that an allocator may replace, which leaves out those for placement. */
static bool find_operator(const char *name, struct allocator *found)
{
	if (skip(&name, "_Znwm") || skip(&name, "_Znam"))
		*found = (struct allocator){ PROBE_MALLOC, 1 };
	else if (skip(&name, "_ZdlPvm") || skip(&name, "_ZdaPvm") || skip(&name, "_ZdlPv") || skip(&name, "_ZdaPv"))
		*found = (struct allocator){ PROBE_FREE, 1 };
	else
		return false;
	skip(&name, "St11align_val_t");
	skip(&name, "RKSt9nothrow_t");
	return !*name;
}

bool allocator_find(const char *name, bool for_leaks, struct allocator *found)
{
	/* jemalloc, as Redis and Rust's crate link it in. */
	if (for_leaks && !skip(&name, "je_"))
		skip(&name, "_rjem_");
	return find_row(standard, ARRAY_LEN(standard), name, found) ||
	       (for_leaks && (find_row(more, ARRAY_LEN(more), name, found) || find_operator(name, found)));
}
