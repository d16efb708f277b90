#include "sources/bpf/spaces.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

struct published {
	struct image *image;
	uint64_t token, time, tables_version;
	uint32_t kernel_pid, pages;
	size_t likenesses;
};

void spaces_deinit(struct spaces *spaces)
{
	for (size_t i = 0; i < spaces->published.len; i++)
		image_release(((struct published *)table_value(&spaces->published, i))->image);
	table_deinit(&spaces->published);
}

static void remove_pages(const struct spaces *spaces, uint32_t pid, uint32_t first, uint32_t end)
{
	for (struct space_key key = { pid, first }; key.page < end; key.page++)
		bpf_map_delete_elem(spaces->program->spaces, &key);
}

static struct code_mapping describe(const struct spaces *spaces, const struct mapping *mapping)
{
	uint64_t size = mapping->end - mapping->start;
	struct code_mapping code = { mapping->start, size > UINT32_MAX ? UINT32_MAX : (uint32_t)size,
				     (uint32_t)mapping->offset };

	/* Rows have 32-bit offsets. */
	if (mapping->offset + size > UINT32_MAX)
		code.table.chunk = CHUNK_NO_TABLE;
	else if (mapping->origin->file)
		code.table = tables_place(spaces->tables, mapping->origin->file);
	return code;
}

/* Returns the number of pages. If the map is full, the process stays on the copy path. */
static uint32_t write_pages(const struct spaces *spaces, const struct image *image, uint64_t token)
{
	struct space_key key = { .pid = image->pid };
	struct space_page page = { .token = token };
	size_t used = 0;

	vec_each (mapping, &image->live) {
		if (mapping->origin->kind == ORIGIN_ANONYMOUS && !mapping->origin->likeness)
			continue;
		if (used == SPACE_PAGE_MAPPINGS) {
			page.high = mapping->start;
			bpf_map_update_elem(spaces->program->spaces, &key, &page, BPF_ANY);
			page = (struct space_page){ .token = token, .low = mapping->start };
			key.page++;
			used = 0;
		}
		page.mappings[used++] = describe(spaces, mapping);
	}
	page.high = UINT64_MAX;
	bpf_map_update_elem(spaces->program->spaces, &key, &page, BPF_ANY);
	return key.page + 1;
}

/* Publishes the image's mappings under the token of `record`, unless BPF has them. The side-band records up to the
 * time of `record` have been applied. */
static void put_space(void *context, struct image *image, const struct user_stack_record *record)
{
	struct spaces *spaces = context;

	if (image->ended || image->doubted_since || !image->live.len)
		return;
	struct published *published = table_put(&spaces->published, &image->pid, NULL);
	/* A copy that waited for a table may carry a token that has since been replaced. */
	bool is_news = record->header.time > published->time && record->token != published->token;
	size_t likenesses = 0;
	vec_each (mapping, &image->live)
		likenesses += mapping->origin->likeness != NULL;
	if (!is_news && (published->image != image || (published->tables_version == tables_version(spaces->tables) &&
						       published->likenesses == likenesses)))
		return;
	if (is_news) {
		image_retain(image);
		image_release(published->image);
		published->image = image;
		published->token = record->token;
		published->time = record->header.time;
		published->kernel_pid = record->kernel_pid;
	}
	uint32_t pages = write_pages(spaces, image, published->token);
	remove_pages(spaces, image->pid, pages, published->pages);
	published->pages = pages;
	published->likenesses = likenesses;
	published->tables_version = tables_version(spaces->tables);
}

static void *share_chunk(void *context, uint32_t number, size_t words)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE | BPF_F_INNER_MAP);
	const struct spaces *spaces = context;
	AUTO_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "unwind_tables", sizeof(uint32_t), sizeof(uint64_t),
					    (uint32_t)words, &options);
	size_t size = words * sizeof(uint64_t);
	void *memory = map < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	if (memory == MAP_FAILED)
		return NULL;
	if (bpf_map_update_elem(spaces->program->chunks, &number, &map, BPF_ANY) == 0)
		return memory;
	munmap(memory, size);
	return NULL;
}

static void unlist_chunk(void *context, uint32_t number)
{
	bpf_map_delete_elem(((const struct spaces *)context)->program->chunks, &number);
}

static void put_runtimes(void *context, const struct runtime_process_key *key, const struct runtime_process *process)
{
	struct spaces *spaces = context;
	struct program *program = spaces->program;

	if (!process) {
		bpf_map_delete_elem(program->runtimes, key);
		return;
	}
	struct runtime_process entry = *process;

	entry.version = ++spaces->runtime_versions;
	bpf_map_update_elem(program->runtimes, key, &entry, BPF_ANY);
	program_add_walkers(program, process->present | process->awaited);
}

static void set_known(void *context, uint64_t id, bool is_known)
{
	program_set_known(((const struct spaces *)context)->program, id, is_known);
}

static void put_lesson(void *context, uint64_t key, const struct lesson *lesson)
{
	uint32_t slot = key % LESSON_SLOTS;

	bpf_map_update_elem(((const struct spaces *)context)->program->lessons, &slot, lesson, BPF_ANY);
}

void spaces_init(struct spaces *spaces, struct program *program)
{
	*spaces = (struct spaces){
		.mirror = { spaces, share_chunk, unlist_chunk, put_space, put_runtimes, set_known, put_lesson },
		.program = program,
		.published = TABLE(uint32_t, struct published),
	};
}

void spaces_invalidate(struct spaces *spaces, const struct image *image)
{
	const struct published *published = table_get(&spaces->published, &image->pid);

	/* Only BPF may add or remove a key, since it keeps a tally of them. */
	if (published && published->image == image)
		bpf_map_update_elem(spaces->program->generations, &published->kernel_pid, &(struct generation){ 0 },
				    BPF_EXIST);
}

uint64_t spaces_current_token(void *context, uint32_t kernel_pid)
{
	const struct spaces *spaces = context;
	struct generation generation = { 0 };

	bpf_map_lookup_elem(spaces->program->generations, &kernel_pid, &generation);
	return generation.executable_pages ? generation.token : 0;
}

void spaces_trim(struct spaces *spaces)
{
	for (size_t i = spaces->published.len; i-- > 0;) {
		struct published *published = table_value(&spaces->published, i);
		struct image *image = published->image;
		uint32_t pid = image->pid;

		if (!image->ended && !image->doubted_since && image->references > 1)
			continue;
		remove_pages(spaces, pid, 0, published->pages);
		image_release(image);
		table_remove(&spaces->published, &pid);
	}
}
