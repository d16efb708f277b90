#include "process/processes.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/table.h"
#include "process/finder.h"
#include "process/procfs.h"

/* An image that is dropped too early costs only a reading of /proc. A file costs its tables and symbols. */
#define IDLE_IMAGE_LIFE (60 * NS_PER_S)
#define IDLE_FILE_LIFE (30 * NS_PER_S)
#define LONGEST_DELAY (100 * NS_PER_MS) /* by which one sample may overtake another */
enum { MOST_FORKS_BACK = 16 };

struct processes {
	struct table newest; /* PID -> struct image *, which leads to the earlier ones */
	struct finder *finder;
	enum following following;
	struct token_source tokens;
	uint64_t last_loss; /* no record after it is known to be missing */
};

struct processes *processes_create(enum following following, struct token_source tokens)
{
	struct processes *processes = mem_alloc(sizeof(*processes));

	processes->newest = TABLE(uint32_t, struct image *);
	processes->finder = finder_create(following != FOLLOW_ALL);
	processes->following = following;
	processes->tokens = tokens;
	return processes;
}

static void drop_chain(struct image *image)
{
	while (image) {
		struct image *earlier = TAKE(image->earlier);

		/* Otherwise a line of processes that each fork and exit would be kept for ever. */
		image_release(TAKE(image->parent));
		image_release(image);
		image = earlier;
	}
}

void processes_destroy(struct processes *processes)
{
	if (!processes)
		return;
	for (size_t i = 0; i < processes->newest.len; i++)
		drop_chain(*(struct image **)table_value(&processes->newest, i));
	table_deinit(&processes->newest);
	finder_destroy(processes->finder);
	free(processes);
}

static struct image *begin_image(struct processes *processes, uint32_t pid, uint64_t time)
{
	struct image **slot = table_put(&processes->newest, &pid, NULL);
	struct image *image = image_create(pid, time);

	image->last_used = clock_now();
	image->earlier = *slot;
	if (image->earlier && !image->earlier->ended)
		image->earlier->ended = time ? time : 1;
	*slot = image;
	return image;
}

struct image *processes_current(struct processes *processes, uint32_t pid)
{
	struct image **slot = table_get(&processes->newest, &pid);

	if (slot)
		return *slot;
	return pid && processes->following == FOLLOW_ALL ? begin_image(processes, pid, 0) : NULL;
}

void processes_follow(struct processes *processes, uint32_t pid)
{
	if (!processes_current(processes, pid))
		begin_image(processes, pid, 0);
}

void processes_fork(struct processes *processes, uint32_t parent_pid, uint32_t pid, uint64_t time)
{
	struct image *parent = processes->following == FOLLOW_KNOWN ? NULL : processes_current(processes, parent_pid);

	if (!pid || (!parent && !processes_current(processes, pid)))
		return;
	struct image *image = begin_image(processes, pid, time);
	if (!parent)
		return;
	parent->last_used = image->last_used;
	image->parent = image_retain(parent);
	image->forked = true;
	image->layout = parent->layout;
	image->root_mount = parent->root_mount;
	image->complete = parent->complete;
	image->doubted_since = parent->doubted_since ?: time < parent->gap.until ? time : 0;
	image_inherit(image, parent, time);
}

void processes_exec(struct processes *processes, uint32_t pid, uint64_t time)
{
	struct image *before = processes_current(processes, pid);

	if (!before)
		return;
	struct image *image = begin_image(processes, pid, time);
	image->parent = image_retain(before->parent);
	image->complete = true;
}

void processes_leader_exit(struct processes *processes, uint32_t pid)
{
	struct image **slot = table_get(&processes->newest, &pid);

	if (slot)
		(*slot)->exiting = true;
}

static void doubt_from(struct image *image, uint64_t time)
{
	for (; image && (!image->ended || image->ended > time); image = image->earlier)
		image->doubted_since = image->doubted_since ?: time;
}

void processes_doubt_one(struct processes *processes, uint32_t pid, uint64_t time)
{
	struct image **newest = table_get(&processes->newest, &pid);

	doubt_from(newest ? *newest : NULL, time);
}

void processes_doubt(struct processes *processes, uint64_t time)
{
	processes->last_loss = clock_now();
	for (size_t i = 0; i < processes->newest.len; i++)
		doubt_from(*(struct image **)table_value(&processes->newest, i), time);
}

/* Fails if the process has gone, or has called exec since it had `layout`. */
static bool read_proc(struct image *image, uint32_t hint, uint64_t layout)
{
	AUTO_VEC struct mapping_vec present = { 0 };
	uint32_t task = image->ended ? 0 : procfs_live_thread(image->pid, hint);

	if (!task || !procfs_mappings(task, &present))
		return false;
	if (procfs_layout(task) != layout) {
		vec_each (mapping, &present)
			origin_release(mapping->origin);
		return false;
	}
	image_replace(image, &present, clock_now());
	image->layout = layout;
	image->complete = true;
	return true;
}

/* A fork that has gone still has its mappings in an ancestor that has not called exec. */
static void complete_from_ancestors(struct image *image)
{
	struct image *child = image;

	for (int depth = 0; !image->complete && child->forked && child->parent && depth < MOST_FORKS_BACK; depth++) {
		struct image *parent = child->parent;

		if (parent->doubted_since)
			return;
		image->complete = parent->complete || read_proc(parent, 0, image->layout);
		if (image->complete)
			image_inherit(image, parent, child->born);
		child = parent;
	}
}

static struct image *image_at(struct processes *processes, const struct sighting *sighting)
{
	struct image **slot = table_get(&processes->newest, &sighting->pid);
	struct image *image = slot ? *slot : NULL;

	while (image && image->born > sighting->time)
		image = image->earlier;
	if (image && (!image->layout || image->layout == sighting->layout))
		return image;
	if (!slot || (*slot)->born <= sighting->time)
		return begin_image(processes, sighting->pid, slot ? sighting->time : 0);
	/* It ended before we knew of it. */
	struct image *later = *slot;
	while (later->earlier != image)
		later = later->earlier;
	later->earlier = image_create(sighting->pid, image ? sighting->time : 0);
	later->earlier->earlier = image;
	later->earlier->ended = later->born;
	return later->earlier;
}

static uint64_t present_token(const struct processes *processes, const struct sighting *sighting)
{
	return sighting->kernel_pid ? processes->tokens.current(processes->tokens.context, sighting->kernel_pid) : 0;
}

/* What /proc says now holds for an earlier sample only if the process had that sample's token all through the reading.
 */
static void settle_doubt(const struct processes *processes, struct image *image, const struct sighting *sighting)
{
	struct record_gap gap = { image->complete ? image->doubted_since : 0, TIME_NEVER,
				  image->complete ? image->token : 0 };

	/* Samples from the last gap may still be on their way. */
	if (image->gap.until > sighting->time - LONGEST_DELAY && image->gap.from < gap.from)
		gap = (struct record_gap){ image->gap.from, TIME_NEVER,
					   image->gap.token_before == gap.token_before ? gap.token_before : 0 };
	uint64_t token = present_token(processes, sighting);
	if (read_proc(image, sighting->tid, sighting->layout)) {
		gap.until = clock_now();
		gap.token_after = present_token(processes, sighting) == token ? token : 0;
	}
	image->gap = gap;
	image->doubted_since = 0;
	image->complete = true;
}

struct image *processes_find(struct processes *processes, const struct sighting *sighting)
{
	struct image *image = image_at(processes, sighting);

	image->layout = sighting->layout;
	image->root_mount = sighting->root_mount ?: image->root_mount;
	if (image->complete ? image->doubted_since && sighting->time >= image->doubted_since
			    : sighting->time < processes->last_loss)
		settle_doubt(processes, image, sighting);
	if (!image->complete) {
		if (!read_proc(image, sighting->tid, sighting->layout))
			complete_from_ancestors(image);
		image->doubted_since = 0;
		image->complete = true;
	}
	if (image->has_unopened)
		finder_open_all(processes->finder, image, sighting->tid, sighting->mount_namespace);
	image->token = sighting->token ?: image->token;
	image->last_used = sighting->time;
	return image;
}

struct image *processes_find_live(struct processes *processes, uint32_t pid)
{
	struct sighting sighting = { .pid = pid, .tid = procfs_live_thread(pid, pid), .time = clock_now() };

	sighting.layout = sighting.tid ? procfs_layout(sighting.tid) : 0;
	return sighting.layout ? processes_find(processes, &sighting) : NULL;
}

struct file *processes_open_path(struct processes *processes, const char *path)
{
	return finder_open_path(processes->finder, path);
}

/* A process ends with its last thread, which may be long after its leader. Where only some processes are followed, the
 * image is what makes one of interest, and its children too, so it stays however long the process sleeps. */
static bool is_over(const struct processes *processes, struct image *image, uint64_t time)
{
	if (image->exiting && !image->ended && procfs_is_gone(image->pid))
		image->ended = clock_now();
	if (image->ended)
		return image->ended < time;
	return image->last_used + IDLE_IMAGE_LIFE < time &&
	       (processes->following == FOLLOW_ALL || procfs_is_gone(image->pid));
}

void processes_forget_before(struct processes *processes, uint64_t time)
{
	for (size_t i = processes->newest.len; i-- > 0;) {
		struct image **newest = table_value(&processes->newest, i);
		uint32_t pid = (*newest)->pid;
		struct image **link = newest;

		for (; *link && !is_over(processes, *link, time); link = &(*link)->earlier)
			image_forget_before(*link, time);
		drop_chain(TAKE(*link));
		if (!*newest)
			table_remove(&processes->newest, &pid);
	}
	finder_forget_before(processes->finder, time > IDLE_FILE_LIFE ? time - IDLE_FILE_LIFE : 0);
}
