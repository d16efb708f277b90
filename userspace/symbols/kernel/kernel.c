#include "symbols/kernel/kernel.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "symbols/kernel/oracle.h"
#include "symbols/kernel/snapshot.h"

/* Past this many, the older half of the programs that are gone is forgotten. */
#define GONE_MAX 4096

/* Code whose coming or going the kernel announced. */
struct announced {
	uint64_t start, size;
	uint64_t from, until;
	char *name;
};

struct kernel_symbols {
	struct kallsyms *kallsyms;
	struct kernel_oracle oracle;
	bool warned;
	struct VEC(struct announced) announced;
	size_t gone;

	/* Modules are not announced, so we poll. `before` held at `before_at`, and `now` from `now_at` to `checked_at`.
	 */
	char *modules_path;
	struct span_vec modules;
	struct kernel_snapshot before, now;
	uint64_t before_at, now_at, checked_at;
};

struct kernel_symbols *kernel_symbols_create(const char *proc)
{
	struct kernel_symbols *kernel = mem_alloc(sizeof(*kernel));
	AUTO_FREE char *path = mem_printf("%s/kallsyms", proc);

	kernel->kallsyms = kallsyms_create(path);
	kernel->oracle.is_refused = strcmp(proc, "/proc") != 0;
	kernel->modules_path = mem_printf("%s/modules", proc);
	return kernel;
}

void kernel_symbols_destroy(struct kernel_symbols *kernel)
{
	if (!kernel)
		return;
	vec_each (code, &kernel->announced)
		free(code->name);
	vec_free(&kernel->announced);
	vec_free(&kernel->modules);
	kernel_snapshot_deinit(&kernel->before);
	kernel_snapshot_deinit(&kernel->now);
	kallsyms_destroy(kernel->kallsyms);
	kernel_oracle_deinit(&kernel->oracle);
	free(kernel->modules_path);
	free(kernel);
}

static void forget_oldest(struct kernel_symbols *kernel)
{
	size_t kept = 0;

	vec_each (code, &kernel->announced) {
		if (code->until != UINT64_MAX && kernel->gone > GONE_MAX / 2) {
			free(code->name);
			kernel->gone--;
		} else {
			kernel->announced.items[kept++] = *code;
		}
	}
	kernel->announced.len = kept;
}

void kernel_symbols_change(struct kernel_symbols *kernel, uint64_t address, uint32_t size, const char *name, bool added,
			   uint64_t time)
{
	bool was_known = false;

	/* An addition ends what it overlaps too, in case the record of that removal was lost. */
	vec_each (code, &kernel->announced) {
		if (code->until == UINT64_MAX && code->start < address + size && address < code->start + code->size) {
			code->until = time;
			kernel->gone++;
			was_known = true;
		}
	}
	if (added) {
		vec_push(&kernel->announced, { address, size, time, UINT64_MAX, mem_string(name) });
	} else if (!was_known) {
		vec_push(&kernel->announced, { address, size, 0, time, mem_string(name) });
		kernel->gone++;
	}
	if (kernel->gone > GONE_MAX)
		forget_oldest(kernel);
}

/* `*has_changed` says whether an announcement concerned the address at any time. */
static const char *find_announced(const struct kernel_symbols *kernel, uint64_t address, uint64_t time,
				  bool *has_changed)
{
	vec_each (code, &kernel->announced) {
		if (address - code->start >= code->size)
			continue;
		if (time >= code->from && time < code->until)
			return code->name;
		*has_changed = true;
	}
	return NULL;
}

static void poll_modules(struct kernel_symbols *kernel)
{
	AUTO_VEC struct span_vec modules = { 0 };
	uint64_t now = clock_now();

	kernel_snapshot_list_modules(kernel->modules_path, &modules);
	if (!kernel->checked_at || modules.len != kernel->modules.len ||
	    (modules.len && memcmp(modules.items, kernel->modules.items, modules.len * sizeof(struct span)) != 0)) {
		kernel_snapshot_deinit(&kernel->before);
		kernel->before = kernel->now;
		kernel->before_at = kernel->checked_at;
		kernel->now = (struct kernel_snapshot){ 0 };
		kernel->now_at = now;
		kernel_snapshot_take(&kernel->now, kernel->kallsyms, &modules);
		kernel->modules.len = 0;
		vec_append(&kernel->modules, modules.items, modules.len);
	}
	kernel->checked_at = now;
}

static struct kernel_symbol find_loaded(const struct kernel_symbols *kernel, uint64_t address, uint64_t time)
{
	struct kernel_symbol before = kernel_snapshot_find(&kernel->before, address);
	struct kernel_symbol now = kernel_snapshot_find(&kernel->now, address);

	if (time >= kernel->now_at || !before.name)
		return now;
	if (time <= kernel->before_at || !now.name)
		return before;
	/* One module took the place of another, at a moment that we do not know. */
	if (strcmp(before.name, now.name) != 0 || strcmp(before.owner, now.owner) != 0)
		return (struct kernel_symbol){ 0 };
	return now;
}

struct kernel_symbol kernel_symbols_find(struct kernel_symbols *kernel, uint64_t address, uint64_t time, bool may_read)
{
	/* The list's first lines say where the code starts, or that this is hidden. */
	if (!kallsyms_base(kernel->kallsyms))
		kallsyms_find(kernel->kallsyms, 0, may_read);
	uint64_t base = kallsyms_base(kernel->kallsyms);
	struct kernel_symbol symbol = { base ? kernel_oracle_ask(&kernel->oracle, address) : NULL, "kernel" };
	bool has_changed = false;
	const char *program = symbol.name ? NULL : find_announced(kernel, address, time, &has_changed);
	/* A program of which nothing was announced has been there all along. */
	if (base && !symbol.name && !program && !has_changed)
		program = kernel_oracle_ask_program(&kernel->oracle, address);
	if (program)
		return (struct kernel_symbol){ program, text_starts_with(program, "bpf_") ? "bpf" : "kernel" };
	symbol.name = symbol.name ? symbol.name : kallsyms_find(kernel->kallsyms, address, may_read);
	if (symbol.name) {
		symbol.offset = address - base;
		return symbol;
	}
	const char *problem = kallsyms_problem(kernel->kallsyms);
	if (problem) {
		if (!kernel->warned)
			notice("cannot name kernel functions: %s", problem);
		kernel->warned = symbol.is_hidden = true;
		return symbol;
	}
	if (may_read && (time > kernel->checked_at || !kernel->checked_at))
		poll_modules(kernel);
	struct kernel_symbol loaded = find_loaded(kernel, address, time);
	return loaded.name && !(has_changed && strcmp(loaded.owner, "bpf") == 0) ? loaded : symbol;
}
