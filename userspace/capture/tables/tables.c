#include "capture/tables/tables.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"
#include "base/worker.h"
#include "capture/tables/chunk.h"
#include "capture/tables/excerpts.h"
#include "elf/elf_file.h"
#include "symbols/symbolizer.h"
#include "unwind/table.h"
#include "unwind/walk.h"

#include <errno.h>

#define SHARED_CHUNK_WORDS ((2U << 20) / sizeof(uint64_t))
#define UNMAPPED_TABLE_LIFE (30 * NS_PER_S)
#define WORDS_PER_RULE (sizeof(struct unwind_rule) / sizeof(uint64_t))

struct loaded {
	struct file *file;
	bool is_ready; /* until then, the rest is the builder's */
	struct chunk *chunk; /* NULL if the file has no table */
	struct table_place place;
	uint64_t last_mapped;
};

struct tables {
	struct table loaded; /* file ID -> struct loaded * */
	uint64_t version;
	size_t memory_limit;
	struct worker *builder;
	struct excerpts *excerpts;

	/* The builder's. */
	const struct mirror *mirror;
	const struct symbol_options *symbols;
	uint32_t last_number;
	struct chunk *shared;
};

static struct chunk *room_for(struct tables *tables, size_t words)
{
	if (words > SHARED_CHUNK_WORDS / 2 || words * sizeof(uint64_t) > tables->memory_limit / 8)
		return chunk_create(tables->mirror, ++tables->last_number, words);
	if (!tables->shared || tables->shared->capacity - tables->shared->used < words) {
		size_t share = tables->memory_limit / 4 / sizeof(uint64_t);

		chunk_release(tables->shared, true);
		tables->shared = chunk_create(tables->mirror, ++tables->last_number,
					      share < SHARED_CHUNK_WORDS ? share : SHARED_CHUNK_WORDS);
	}
	tables->shared->references++;
	return tables->shared;
}

static void store(struct tables *tables, struct loaded *loaded, const struct unwind_table *table)
{
	size_t rule_words = table->rules.len * WORDS_PER_RULE;
	size_t words = rule_words + table->rows.len + unwind_stripe_count((uint32_t)table->rows.len);
	struct chunk *chunk = room_for(tables, words);

	loaded->chunk = chunk;
	loaded->place = (struct table_place){
		.chunk = chunk->number,
		.rules_at = (uint32_t)chunk->used,
		.rows_at = (uint32_t)(chunk->used + rule_words),
		.row_count = (uint32_t)table->rows.len,
	};
	memcpy(chunk->words + loaded->place.rules_at, table->rules.items, rule_words * sizeof(uint64_t));
	memcpy(chunk->words + loaded->place.rows_at, table->rows.items, table->rows.len * sizeof(uint64_t));
	loaded->place.stripe_shift = unwind_table_stripe(
		table, (struct unwind_stripe *)(chunk->words + loaded->place.rows_at + table->rows.len));
	chunk->used += words;
}

/* The symbolizer warns of a damaged file, and the summary blames it for the stacks that it breaks. */
static void build(void *context, void *job)
{
	struct tables *tables = context;
	struct loaded *loaded = job;
	struct unwind_table table = { 0 };
	AUTO(elf_file) elf = file_open_elf(loaded->file);

	loaded->place.chunk = elf || errno == ENOEXEC ? CHUNK_NO_TABLE : CHUNK_UNREAD;
	error_destroy(unwind_table_build(elf, &tables->symbols->debug_dirs, tables->symbols->hurry, &table));
	if (table.rows.len)
		store(tables, loaded, &table);
	unwind_table_deinit(&table);
}

static void leave_to_owner(void *context, void *job)
{
}

struct error *tables_create(const struct mirror *mirror, const struct symbol_options *symbols, size_t memory_limit,
			    int done_fd, struct tables **tables)
{
	*tables = mem_alloc(sizeof(**tables));
	**tables = (struct tables){
		.loaded = TABLE(uint64_t, struct loaded *),
		.memory_limit = memory_limit,
		.mirror = mirror,
		.symbols = symbols,
		.last_number = CHUNK_UNREAD,
	};
	TRY(excerpts_create(done_fd, &(*tables)->excerpts));
	return worker_start("flametap-tables", build, *tables, done_fd, &(*tables)->builder);
}

static struct loaded *loaded_at(const struct tables *tables, size_t index)
{
	return *(struct loaded **)table_value(&tables->loaded, index);
}

static void unload(struct tables *tables, struct loaded *loaded, bool unlist)
{
	uint64_t id = file_id(loaded->file);

	table_remove(&tables->loaded, &id);
	tables->version++;
	chunk_release(loaded->chunk, unlist);
	file_release(loaded->file);
	free(loaded);
}

void tables_destroy(struct tables *tables)
{
	if (!tables)
		return;
	worker_stop(tables->builder, leave_to_owner);
	excerpts_destroy(tables->excerpts);
	while (tables->loaded.len)
		unload(tables, loaded_at(tables, tables->loaded.len - 1), false);
	chunk_release(tables->shared, false);
	table_deinit(&tables->loaded);
	free(tables);
}

static struct loaded *find(const struct tables *tables, const struct file *file)
{
	uint64_t id = file_id(file);
	struct loaded **slot = table_get(&tables->loaded, &id);

	return slot ? *slot : NULL;
}

static const struct loaded *find_or_begin(struct tables *tables, struct file *file)
{
	struct loaded *loaded = find(tables, file);

	if (!loaded) {
		uint64_t id = file_id(file);

		loaded = mem_alloc(sizeof(*loaded));
		*loaded = (struct loaded){ .file = file_retain(file), .last_mapped = clock_now() };
		*(struct loaded **)table_put(&tables->loaded, &id, NULL) = loaded;
		worker_add(tables->builder, loaded);
	}
	return loaded;
}

bool tables_load(struct tables *tables, struct file *file)
{
	return !file_was_reached(file) || find_or_begin(tables, file)->is_ready;
}

bool tables_find_rule(struct tables *tables, struct file *file, uint64_t offset, struct unwind_rule *rule)
{
	*rule = (struct unwind_rule){ .flags = tables_place(tables, file).chunk == CHUNK_UNREAD ? RULE_UNPROVEN : 0 };
	if (!file_was_reached(file))
		return true;
	const struct loaded *loaded = find_or_begin(tables, file);

	if (loaded->is_ready && loaded->chunk) {
		const uint64_t *words = loaded->chunk->words;
		const struct table_place *place = &loaded->place;
		const struct unwind_row *rows = (const struct unwind_row *)(words + place->rows_at);
		const struct unwind_stripe *stripe =
			(const struct unwind_stripe *)(rows + place->row_count) +
			unwind_stripe_of(offset < UINT32_MAX ? (uint32_t)offset : UINT32_MAX, place->stripe_shift,
					 place->row_count);
		uint32_t index = walk_find_row(rows + stripe->first, stripe->count, offset);

		memcpy(rule, words + place->rules_at + index * WORDS_PER_RULE, sizeof(*rule));
	}
	return rule->kind == RULE_UNTRACED ? excerpts_find_rule(tables->excerpts, file, offset, rule)
					   : loaded->is_ready;
}

bool tables_is_building(const struct tables *tables, const struct file *file)
{
	const struct loaded *loaded = find(tables, file);

	return loaded && !loaded->is_ready;
}

void tables_hurry(struct tables *tables, bool is_hurried)
{
	worker_keep_apart(tables->builder, is_hurried);
}

/* Memory that only looks like a file holds generated code, which keeps frames. */
static uint32_t chunk_of_unreached(const struct file *file)
{
	return text_starts_with(file_path(file), "/memfd:") ? CHUNK_NO_TABLE : CHUNK_UNREAD;
}

struct table_place tables_place(const struct tables *tables, const struct file *file)
{
	const struct loaded *loaded = find(tables, file);

	if (loaded && loaded->is_ready)
		return loaded->place;
	return (struct table_place){ .chunk = file_was_reached(file) ? CHUNK_NOT_LOADED : chunk_of_unreached(file) };
}

bool tables_update(struct tables *tables)
{
	uint64_t before = tables->version;

	for (struct loaded *loaded; (loaded = worker_take(tables->builder)); tables->version++)
		loaded->is_ready = true;
	return excerpts_update(tables->excerpts) || tables->version != before;
}

uint64_t tables_version(const struct tables *tables)
{
	return tables->version;
}

/* The oldest chunk, if together they take more than the limit. One table alone may be of any size. */
static const struct chunk *chunk_to_evict(const struct tables *tables)
{
	AUTO_TABLE struct table seen = TABLE_OF_KEYS(uintptr_t);
	const struct chunk *oldest = NULL;
	size_t bytes = 0;

	for (size_t i = 0; i < tables->loaded.len; i++) {
		const struct loaded *loaded = loaded_at(tables, i);
		bool is_new = false;

		if (loaded->is_ready && loaded->chunk)
			table_insert(&seen, &loaded->chunk, &is_new);
		if (!is_new)
			continue;
		bytes += loaded->chunk->capacity * sizeof(uint64_t);
		if (!oldest || loaded->chunk->number < oldest->number)
			oldest = loaded->chunk;
	}
	return bytes > tables->memory_limit && seen.len > 1 ? oldest : NULL;
}

/* BPF does not say which tables it uses, so the oldest go first. One that is still needed is soon built again. */
void tables_evict(struct tables *tables, uint64_t now)
{
	const struct chunk *victim = NULL;

	do {
		for (size_t i = tables->loaded.len; i-- > 0;) {
			struct loaded *loaded = loaded_at(tables, i);

			if (file_is_mapped(loaded->file))
				loaded->last_mapped = now;
			if (loaded->is_ready &&
			    (loaded->last_mapped + UNMAPPED_TABLE_LIFE < now || (victim && loaded->chunk == victim)))
				unload(tables, loaded, true);
		}
	} while ((victim = chunk_to_evict(tables)));
}
