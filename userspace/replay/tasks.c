#include "replay/tasks.h"

#include "base/clock.h"
#include "formats/input/limits.h"

/* A thread is sampled on its way out of the kernel too, after its record says that it has ended. */
#define AFTERLIFE NS_PER_S

static void leave(struct tasks *tasks, struct task *task)
{
	struct address_space *space = TAKE(task->space);

	if (!space || --space->threads)
		return;
	tasks->regions -= space->regions.len;
	vec_free(&space->regions);
	free(space);
}

/* A NULL space stands for a new one. */
static void join(struct tasks *tasks, struct task *task, struct address_space *space)
{
	space = space ? space : mem_alloc(sizeof(*space));
	space->threads++;
	leave(tasks, task);
	task->space = space;
}

void tasks_deinit(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->by_tid.len; i++)
		leave(tasks, table_value(&tasks->by_tid, i));
	table_deinit(&tasks->by_tid);
}

static struct task *put(struct tasks *tasks, uint32_t tid)
{
	if (!tasks->by_tid.key_size)
		tasks->by_tid = TABLE(uint32_t, struct task);
	return table_put(&tasks->by_tid, &tid, NULL);
}

struct task *tasks_get(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct task *task = put(tasks, tid);

	if (task->space && task->pid == pid)
		return task;
	struct task *leader = put(tasks, pid);
	if (!leader->space || leader->pid != pid) {
		join(tasks, leader, NULL);
		*leader = (struct task){ pid, .space = leader->space };
	}
	struct task model = *leader;
	task = put(tasks, tid);
	join(tasks, task, model.space);
	*task = (struct task){ pid, model.name, model.space };
	return task;
}

static struct error *check_room(const struct tasks *tasks, const struct address_space *space)
{
	if (space->regions.len > LIMIT_PERF_PROCESS_MAPPINGS || tasks->regions > LIMIT_PERF_MAPPINGS)
		return error_new("it has more mappings of code than the limit of %u in a process, or %u in all",
				 LIMIT_PERF_PROCESS_MAPPINGS, LIMIT_PERF_MAPPINGS);
	return NULL;
}

struct error *tasks_fork(struct tasks *tasks, struct task parent, uint32_t pid, uint32_t tid, bool inherits)
{
	struct address_space *space = parent.space;

	if (pid != parent.pid) {
		space = mem_alloc(sizeof(*space));
		space->name = parent.name;
		vec_append(&space->regions, parent.space->regions.items, inherits ? parent.space->regions.len : 0);
		tasks->regions += space->regions.len;
	}
	struct task *task = put(tasks, tid);
	join(tasks, task, space);
	*task = (struct task){ pid, parent.name, space };
	return check_room(tasks, space);
}

void tasks_name(struct tasks *tasks, uint32_t pid, uint32_t tid, string_id name, bool is_exec)
{
	struct task *task = tasks_get(tasks, pid, tid);

	if (is_exec)
		join(tasks, task, NULL);
	task->name = name;
	task->ended = 0;
	if (pid == tid)
		task->space->name = name;
}

void tasks_exit(struct tasks *tasks, uint32_t tid, uint64_t time)
{
	put(tasks, tid)->ended = time | 1;
	if (++tasks->ended_since_sweep < tasks->by_tid.len / 4)
		return;
	tasks->ended_since_sweep = 0;
	for (size_t i = tasks->by_tid.len; i-- > 0;) {
		struct task *task = table_value(&tasks->by_tid, i);
		uint32_t key = *(const uint32_t *)table_key(&tasks->by_tid, i);

		if (!task->ended || task->ended + AFTERLIFE > time)
			continue;
		leave(tasks, task);
		table_remove(&tasks->by_tid, &key);
	}
}

/* The position of the first region that ends after `address`. */
static size_t first_after(const struct address_space *space, uint64_t address)
{
	size_t low = 0;

	for (size_t high = space->regions.len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (space->regions.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct error *tasks_map(struct tasks *tasks, struct address_space *space, struct region region)
{
	size_t first = first_after(space, region.start);
	size_t last = first_after(space, region.end);
	size_t old = space->regions.len;
	struct region pieces[3];
	size_t count = 0;

	if (region.start >= region.end)
		return NULL;
	if (first < old && space->regions.items[first].start < region.start) {
		pieces[count] = space->regions.items[first];
		pieces[count++].end = region.start;
	}
	pieces[count++] = region;
	if (last < old && space->regions.items[last].start < region.end) {
		struct region rest = space->regions.items[last++];

		pieces[count++] =
			(struct region){ region.end, rest.end, rest.offset + (region.end - rest.start), rest.binary };
	}
	vec_reserve(&space->regions, old + ARRAY_LEN(pieces));
	memmove(space->regions.items + first + count, space->regions.items + last, (old - last) * sizeof(region));
	memcpy(space->regions.items + first, pieces, count * sizeof(region));
	space->regions.len = old - (last - first) + count;
	tasks->regions += space->regions.len - old;
	return check_room(tasks, space);
}

const struct region *tasks_find_region(const struct address_space *space, uint64_t address)
{
	size_t at = first_after(space, address);

	return at < space->regions.len && space->regions.items[at].start <= address ? &space->regions.items[at] : NULL;
}
