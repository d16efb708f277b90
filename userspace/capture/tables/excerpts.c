#include "capture/tables/excerpts.h"

#include "base/memory.h"
#include "base/table.h"
#include "base/worker.h"
#include "unwind/table.h"
#include "unwind/walk.h"

#include <sys/param.h>
#include <unistd.h>

#define MEMORY_LIMIT (16U << 20)

/* A frame is known only if its function's start or a return is in view. Most functions are short, so the view widens
 * only when it must. Half of each size is margin, and the other half gets rules. */
static const uint32_t sizes[] = { 2U << 10, 8U << 10, 32U << 10, 256U << 10 };

struct excerpt_key {
	uint64_t file;
	uint32_t start, size;
};

struct excerpt {
	struct excerpt_key key;
	struct file *file; /* until the table is ready, which is the tracer's for so long */
	struct unwind_table table;
};

struct excerpts {
	struct table known; /* struct excerpt_key -> struct excerpt * */
	size_t bytes, unfinished;
	struct worker *tracer;
};

static void trace(void *context, void *job)
{
	struct excerpt *excerpt = job;
	AUTO_CLOSE int fd = file_open(excerpt->file);
	AUTO_VEC struct byte_vec code = { 0 };

	vec_reserve(&code, excerpt->key.size);
	ssize_t size = pread(fd, code.items, excerpt->key.size, excerpt->key.start);

	code.len = (size_t)MAX(size, 0);
	unwind_table_trace(code, excerpt->key.start, &excerpt->table);
}

struct error *excerpts_create(int done_fd, struct excerpts **excerpts)
{
	*excerpts = mem_alloc(sizeof(**excerpts));
	(*excerpts)->known = TABLE(struct excerpt_key, struct excerpt *);
	return worker_start("flametap-tracer", trace, NULL, done_fd, &(*excerpts)->tracer);
}

static void forget(struct excerpts *excerpts, bool unfinished_too)
{
	for (size_t i = excerpts->known.len; i-- > 0;) {
		struct excerpt *excerpt = *(struct excerpt **)table_value(&excerpts->known, i);

		if (excerpt->file && !unfinished_too)
			continue;
		table_remove(&excerpts->known, &excerpt->key);
		file_release(excerpt->file);
		unwind_table_deinit(&excerpt->table);
		free(excerpt);
	}
	excerpts->bytes = 0;
}

static void leave_to_owner(void *context, void *job)
{
}

void excerpts_destroy(struct excerpts *excerpts)
{
	if (!excerpts)
		return;
	worker_stop(excerpts->tracer, leave_to_owner);
	forget(excerpts, true);
	table_deinit(&excerpts->known);
	free(excerpts);
}

/* NULL until it is ready. */
static const struct unwind_table *table_around(struct excerpts *excerpts, struct file *file, uint32_t offset,
					       uint32_t size)
{
	uint32_t middle = offset - offset % (size / 2);
	struct excerpt_key key = { file_id(file), middle - MIN(middle, size / 4), size };
	struct excerpt **slot = table_put(&excerpts->known, &key, NULL);

	if (!*slot) {
		*slot = mem_copy(&(struct excerpt){ key, file_retain(file) }, sizeof(**slot));
		worker_add(excerpts->tracer, *slot);
		excerpts->unfinished++;
	}
	return (*slot)->file ? NULL : &(*slot)->table;
}

bool excerpts_find_rule(struct excerpts *excerpts, struct file *file, uint64_t offset, struct unwind_rule *rule)
{
	*rule = (struct unwind_rule){ 0 };
	for (size_t i = 0; i < ARRAY_LEN(sizes) && offset < UINT32_MAX - sizes[i]; i++) {
		const struct unwind_table *table = table_around(excerpts, file, (uint32_t)offset, sizes[i]);

		if (!table)
			return false;
		const struct unwind_rule *found =
			&table->rules.items[walk_find_row(table->rows.items, table->rows.len, offset)];

		if (found->kind != RULE_UNTRACED && !(found->flags & RULE_UNPROVEN)) {
			*rule = *found;
			return true;
		}
	}
	rule->flags = RULE_UNPROVEN;
	return true;
}

bool excerpts_update(struct excerpts *excerpts)
{
	struct excerpt *excerpt = worker_take(excerpts->tracer);

	if (!excerpt)
		return false;
	if (excerpts->bytes > MEMORY_LIMIT)
		forget(excerpts, false);
	for (; excerpt; excerpt = worker_take(excerpts->tracer)) {
		file_release(TAKE(excerpt->file));
		excerpts->unfinished--;
		excerpts->bytes += sizeof(*excerpt) + excerpt->table.rows.capacity * sizeof(struct unwind_row) +
				   excerpt->table.rules.capacity * sizeof(struct unwind_rule);
	}
	return !excerpts->unfinished;
}
