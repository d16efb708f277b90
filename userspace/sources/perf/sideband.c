#include "sources/perf/sideband.h"

#include "base/cursor.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

/* The record for a mapping with the longest path. */
#define LARGEST_RECORD (PATH_MAX + 128)

static void copy_out(const struct perf_event_mmap_page *ring, uint64_t position, void *to, size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t at = position & (ring->data_size - 1);
	size_t first = size < ring->data_size - at ? size : ring->data_size - at;

	memcpy(to, data + at, first);
	memcpy((char *)to + first, data, size - first);
}

/* The time ends a record. But the kernel adds to the size of a symbol's record for each listener that it has already
 * written it for, and leaves that much unwritten at the end. */
static size_t time_offset(const char *record, const struct perf_event_header *header)
{
	enum { SYMBOL_NAME = 24 };
	size_t last = header->size - sizeof(uint64_t);

	if (header->type != PERF_RECORD_KSYMBOL || last <= SYMBOL_NAME)
		return last;
	return SYMBOL_NAME + strnlen(record + SYMBOL_NAME, last - SYMBOL_NAME - 1) / 8 * 8 + 8;
}

/* Returns true if records may have been dropped. The kernel says so too, but only with this CPU's next record. */
static bool read_ring(struct sideband *sideband, struct perf_event_mmap_page *ring)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t start = ring->data_tail;
	struct perf_event_header header;

	if (head == start)
		return false;
	struct byte_vec *bytes = &sideband->bytes;
	size_t at = bytes->len;
	bytes->len += head - start;
	vec_reserve(bytes, bytes->len);
	copy_out(ring, start, bytes->items + at, head - start);
	for (; at < bytes->len; at += header.size) {
		struct queued_record queued = { .at = at };

		memcpy(&header, bytes->items + at, sizeof(header));
		if (header.size < sizeof(header) + sizeof(queued.time) || header.size > bytes->len - at)
			break;
		memcpy(&queued.time, bytes->items + at + time_offset(bytes->items + at, &header), sizeof(queued.time));
		vec_push(&sideband->queue, queued);
	}
	uint64_t fullest = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) - start;
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return fullest + LARGEST_RECORD > ring->data_size;
}

static void apply_mapping(struct sideband *sideband, struct cursor *fields, uint64_t time)
{
	struct image *image = processes_current(sideband->processes, cursor_u32(fields));
	struct mapping mapping = { .born = time };
	struct inode_name name;

	if (!image)
		return;
	cursor_u32(fields); /* the thread */
	mapping.start = cursor_u64(fields);
	mapping.end = mapping.start + cursor_u64(fields);
	mapping.offset = cursor_u64(fields);
	uint32_t major = cursor_u32(fields);
	name.device = makedev(major, cursor_u32(fields));
	name.inode = cursor_u64(fields);
	name.generation = cursor_u64(fields);
	uint32_t protection = cursor_u32(fields);
	uint32_t flags = cursor_u32(fields);
	mapping.origin = origin_create(cursor_string(fields), &name, time);
	mapping.origin->is_shared = flags & MAP_SHARED;
	bool is_file = mapping.origin->kind == ORIGIN_FILE;
	bool replaced_file = image_map(image, mapping);
	/* The kernel leaves writable mappings out of a process's executable size. */
	if (is_file || replaced_file)
		sideband->on_code(sideband->context, image, replaced_file || (protection & PROT_WRITE));
}

static void apply_task(struct sideband *sideband, uint32_t type, struct cursor *fields, uint64_t time)
{
	uint32_t pid = cursor_u32(fields);
	uint32_t parent = cursor_u32(fields);

	if (cursor_u32(fields) != pid)
		return; /* a thread */
	if (type == PERF_RECORD_EXIT) {
		processes_leader_exit(sideband->processes, pid);
		return;
	}
	processes_fork(sideband->processes, parent, pid, time);
	struct image *image = processes_current(sideband->processes, pid);
	if (image)
		sideband->on_code(sideband->context, image, false);
}

static void note_kernel_change(struct cursor *fields, uint64_t time, struct window *window)
{
	struct kernel_change change = { .time = time, .address = cursor_u64(fields) };

	change.size = cursor_u32(fields);
	cursor_u16(fields); /* the type */
	change.added = !(cursor_u16(fields) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
	change.name = mem_string(cursor_string(fields));
	vec_push(&window->kernel_changes, change);
}

static const struct perf_event_header *record_of(const struct sideband *sideband, const struct queued_record *queued)
{
	return (const struct perf_event_header *)(sideband->bytes.items + queued->at);
}

static void apply(struct sideband *sideband, const struct queued_record *queued, struct window *window)
{
	const struct perf_event_header *header = record_of(sideband, queued);
	struct cursor fields = cursor_over(header + 1, header->size - sizeof(*header));

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		apply_mapping(sideband, &fields, queued->time);
		break;
	case PERF_RECORD_COMM:
		if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
			processes_exec(sideband->processes, cursor_u32(&fields), queued->time);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		apply_task(sideband, header->type, &fields, queued->time);
		break;
	case PERF_RECORD_KSYMBOL:
		note_kernel_change(&fields, queued->time, window);
		break;
	case PERF_RECORD_THROTTLE:
		window->was_throttled = true;
		break;
	default:
		break;
	}
}

/* The fields of a fork or an exit. Records of mappings and names begin with the PID too. */
struct task_fields {
	uint32_t pid, parent, tid;
};

static const struct task_fields *task_of(const struct perf_event_header *record)
{
	bool is_about_process = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ||
				record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM;

	return is_about_process ? (const struct task_fields *)(record + 1) : NULL;
}

static void find_passers(struct sideband *sideband)
{
	struct passers *passers = &sideband->passers;

	vec_each (queued, &sideband->queue) {
		const struct perf_event_header *record = record_of(sideband, queued);
		const struct task_fields *task = task_of(record);

		if (record->type == PERF_RECORD_FORK) {
			passers_note(passers, task->parent, PASSER_MATTERS);
			passers_note(passers, task->pid, task->pid == task->tid ? PASSER_BORN : PASSER_MATTERS);
		} else if (record->type == PERF_RECORD_EXIT && queued->time < sideband->samples_known_until) {
			passers_note(passers, task->pid, PASSER_ENDED);
		}
	}
}

static int compare_records(const void *left, const void *right)
{
	const struct queued_record *a = left;
	const struct queued_record *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->at, b->at);
}

static void drop_applied(struct sideband *sideband, size_t done)
{
	struct byte_vec kept = sideband->spare_bytes;

	kept.len = 0;
	for (size_t i = done; i < sideband->queue.len; i++) {
		const struct perf_event_header *record = record_of(sideband, &sideband->queue.items[i]);

		sideband->queue.items[i - done] = (struct queued_record){ sideband->queue.items[i].time, kept.len };
		vec_append(&kept, record, record->size);
	}
	sideband->queue.len -= done;
	sideband->spare_bytes = sideband->bytes;
	sideband->bytes = kept;
}

void sideband_apply(struct sideband *sideband, const struct cpus *cpus, uint64_t time, struct window *window)
{
	uint64_t lost_since = TIME_NEVER;
	size_t done = 0;

	vec_each (events, &cpus->each) {
		if (events->ring && read_ring(sideband, events->ring) && sideband->queue.len &&
		    vec_last(&sideband->queue).time < lost_since)
			lost_since = vec_last(&sideband->queue).time;
	}
	vec_sort(&sideband->queue, compare_records);
	if (lost_since == TIME_NEVER)
		find_passers(sideband);
	for (; done < sideband->queue.len && sideband->queue.items[done].time <= time; done++) {
		const struct task_fields *task = task_of(record_of(sideband, &sideband->queue.items[done]));

		if (!task || !passers_include(&sideband->passers, task->pid))
			apply(sideband, &sideband->queue.items[done], window);
	}
	memset(&sideband->passers, 0, sizeof(sideband->passers));
	sideband->samples_known_until = 0;
	drop_applied(sideband, done);
	if (lost_since != TIME_NEVER) {
		processes_doubt(sideband->processes, lost_since);
		window->lost_sideband = true;
	}
}

void sideband_deinit(struct sideband *sideband)
{
	vec_free(&sideband->bytes);
	vec_free(&sideband->spare_bytes);
	vec_free(&sideband->queue);
}
