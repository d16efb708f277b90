#include "process/image.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

enum { MOST_PAST_MAPPINGS = 8192 };

static enum origin_kind classify(const char *path)
{
	static const char *const anonymous[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						 "[anon",  "[heap",	"[stack" };

	if (strcmp(path, "[vdso]") == 0)
		return ORIGIN_VDSO;
	for (size_t i = 0; i < ARRAY_LEN(anonymous); i++) {
		if (text_starts_with(path, anonymous[i]))
			return ORIGIN_ANONYMOUS;
	}
	if (!*path)
		return ORIGIN_ANONYMOUS;
	return *path == '/' ? ORIGIN_FILE : ORIGIN_SPECIAL;
}

struct origin *origin_create(const char *path, const struct inode_name *name, uint64_t mapped_at)
{
	static const char deleted[] = " (deleted)";
	size_t size = strlen(path) - (text_ends_with(path, deleted) ? strlen(deleted) : 0);
	struct origin *origin = mem_alloc(sizeof(*origin) + size + 1);

	origin->references = 1;
	origin->kind = classify(path);
	origin->name = *name;
	origin->mapped_at = mapped_at;
	memcpy(origin->path, path, size);
	return origin;
}

void origin_release(struct origin *origin)
{
	if (!origin || --origin->references)
		return;
	origin_release(origin->likeness);
	if (origin->file)
		file_count_mapping(origin->file, -1);
	file_release(origin->file);
	free(origin);
}

void origin_settle(struct origin *origin, bool is_alike)
{
	if (is_alike) {
		origin->kind = ORIGIN_FILE;
		origin->file = file_retain(origin->likeness->file);
		file_count_mapping(origin->file, 1);
	}
	origin_release(TAKE(origin->likeness));
}

bool origin_is_older(const struct origin *origin, uint64_t changed)
{
	uint64_t now = clock_read(CLOCK_REALTIME);

	return origin->mapped_at && changed <= now && now - changed < clock_now() - origin->mapped_at;
}

bool origin_is_packaged(const struct origin *origin)
{
	const char *path = origin->path;

	return (text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/")) ||
	       text_starts_with(path, "/lib") || text_starts_with(path, "/bin/") || text_starts_with(path, "/sbin/");
}

struct image *image_create(uint32_t pid, uint64_t born)
{
	struct image *image = mem_alloc(sizeof(*image));

	image->references = 1;
	image->pid = pid;
	image->born = image->last_used = born;
	return image;
}

struct image *image_retain(struct image *image)
{
	if (image)
		image->references++;
	return image;
}

static void release_mappings(struct mapping_vec *mappings)
{
	vec_each (mapping, mappings)
		origin_release(mapping->origin);
	vec_free(mappings);
}

/* `earlier` is not followed: the table of processes owns that chain. */
void image_release(struct image *image)
{
	while (image && --image->references == 0) {
		struct image *parent = image->parent;

		release_mappings(&image->live);
		release_mappings(&image->past);
		root_release(image->root);
		if (image->note)
			image->note->destroy(image->note);
		free(image);
		image = parent;
	}
}

/* The index of the first live mapping that ends after `address`. */
static size_t first_after(const struct image *image, uint64_t address)
{
	size_t low = 0;

	for (size_t high = image->live.len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (image->live.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct mapping part_of(const struct mapping *whole, uint64_t start, uint64_t end)
{
	struct mapping part = *whole;

	part.start = start;
	part.end = end;
	part.offset += start - whole->start;
	part.origin->references++;
	return part;
}

static void insert(struct image *image, size_t at, struct mapping mapping)
{
	struct mapping_vec *live = &image->live;

	vec_reserve(live, live->len + 1);
	memmove(&live->items[at + 1], &live->items[at], (live->len++ - at) * sizeof(mapping));
	live->items[at] = mapping;
	image->has_unopened |= mapping.origin->kind == ORIGIN_ANONYMOUS && !mapping.origin->likeness
				       ? !image->root
				       : !mapping.origin->file;
}

static struct mapping take_out(struct image *image, size_t at)
{
	struct mapping_vec *live = &image->live;
	struct mapping mapping = live->items[at];

	memmove(&live->items[at], &live->items[at + 1], (--live->len - at) * sizeof(mapping));
	return mapping;
}

static void drop_oldest(struct image *image, size_t count)
{
	struct mapping_vec *past = &image->past;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		origin_release(past->items[i].origin);
	past->len -= count;
	memmove(past->items, past->items + count, past->len * sizeof(*past->items));
}

static void bury(struct image *image, struct mapping mapping, uint64_t time)
{
	if (image->past.len == MOST_PAST_MAPPINGS)
		drop_oldest(image, MOST_PAST_MAPPINGS / 2);
	mapping.died = time;
	vec_push(&image->past, mapping);
}

/* True if `known` already says all that `news` does. */
static bool covers(const struct mapping *known, const struct mapping *news)
{
	const struct origin *a = known->origin;
	const struct origin *b = news->origin;

	if (known->start > news->start || known->end < news->end || a->kind != b->kind)
		return false;
	if (a->kind != ORIGIN_FILE)
		return true;
	return a->name.inode == b->name.inode && known->offset + (news->start - known->start) == news->offset;
}

static void note_likeness(struct mapping *mapping, const struct mapping *old)
{
	struct origin *file = old->origin->kind == ORIGIN_FILE ? old->origin : old->origin->likeness;

	if (!file || mapping->origin->kind != ORIGIN_ANONYMOUS || old->start > mapping->start)
		return;
	file->references++;
	origin_release(mapping->origin->likeness);
	mapping->origin->likeness = file;
	mapping->offset = old->offset + (mapping->start - old->start);
}

bool image_map(struct image *image, struct mapping mapping)
{
	size_t at = first_after(image, mapping.start);
	bool replaced_file = false;

	/* A JIT that flips its pages between writable and executable reports them again each time. */
	if (mapping.origin->kind == ORIGIN_ANONYMOUS && at < image->live.len &&
	    covers(&image->live.items[at], &mapping)) {
		origin_release(mapping.origin);
		return false;
	}
	while (at < image->live.len && image->live.items[at].start < mapping.end) {
		struct mapping old = take_out(image, at);

		replaced_file |= old.origin->kind == ORIGIN_FILE;
		note_likeness(&mapping, &old);
		if (old.start < mapping.start)
			insert(image, at++, part_of(&old, old.start, mapping.start));
		if (old.end > mapping.end)
			insert(image, at, part_of(&old, mapping.end, old.end));
		bury(image, old, mapping.born);
	}
	mapping.died = TIME_NEVER;
	insert(image, at, mapping);
	return replaced_file;
}

static void inherit_from(struct image *image, const struct mapping_vec *mappings, uint64_t time)
{
	vec_each (mapping, mappings) {
		size_t at = first_after(image, mapping->start);

		if (mapping->born > time || mapping->died <= time ||
		    (at < image->live.len && image->live.items[at].start < mapping->end))
			continue;
		struct mapping copy = part_of(mapping, mapping->start, mapping->end);
		copy.died = TIME_NEVER;
		insert(image, at, copy);
	}
}

void image_inherit(struct image *image, const struct image *source, uint64_t time)
{
	inherit_from(image, &source->past, time);
	inherit_from(image, &source->live, time);
}

void image_replace(struct image *image, struct mapping_vec *present, uint64_t time)
{
	vec_each (mapping, present) {
		size_t at = first_after(image, mapping->start);

		/* Where the past is known, what is new must not stand in for it once it has been replaced in turn. */
		mapping->born = image->complete ? time : mapping->born;
		if (at == image->live.len)
			continue;
		if (!covers(&image->live.items[at], mapping)) {
			note_likeness(mapping, &image->live.items[at]);
			continue;
		}
		origin_release(mapping->origin);
		*mapping = part_of(&image->live.items[at], mapping->start, mapping->end);
	}
	vec_each (old, &image->live)
		bury(image, *old, time);
	image->live.len = 0;
	vec_each (mapping, present)
		insert(image, image->live.len, *mapping);
	present->len = 0;
}

uint64_t image_time_of(const struct image *image, uint64_t time, uint64_t token)
{
	const struct record_gap *gap = &image->gap;

	if (time < gap->from || time >= gap->until)
		return time;
	if (token && token == gap->token_after)
		return gap->until;
	return token && token == gap->token_before ? gap->from - 1 : TIME_NEVER;
}

const struct mapping *image_find(const struct image *image, uint64_t address, uint64_t time)
{
	if (time == TIME_NEVER)
		return NULL;
	for (size_t i = image->past.len; i-- > 0 && image->past.items[i].died > time;) {
		const struct mapping *mapping = &image->past.items[i];

		if (address >= mapping->start && address < mapping->end && mapping->born <= time)
			return mapping;
	}
	size_t at = first_after(image, address);
	if (at == image->live.len || image->live.items[at].start > address || image->live.items[at].born > time)
		return NULL;
	return &image->live.items[at];
}

bool image_is_stock(const struct image *image)
{
	vec_each (mapping, &image->live) {
		const struct origin *origin = mapping->origin;

		if (origin->kind == ORIGIN_ANONYMOUS ||
		    (origin->kind == ORIGIN_FILE &&
		     (!origin_is_packaged(origin) || !origin->file || !file_was_reached(origin->file))))
			return false;
	}
	return image->live.len && !image->gap.until && (!image->forked || (image->parent && image->parent->complete));
}

void image_forget_before(struct image *image, uint64_t time)
{
	size_t count = 0;

	while (count < image->past.len && image->past.items[count].died < time)
		count++;
	drop_oldest(image, count);
}
