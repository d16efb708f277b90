#include "replay/replay.h"

#include "base/text.h"
#include "formats/perf_script/header.h"
#include "profile/timeline.h"
#include "replay/stacks.h"

#include <math.h>
#include <sys/param.h>

#define CAUSE_LOST "perf's buffer was full"

/* Newer than some systems' headers. */
enum { MISC_MAPPING_HAS_BUILD_ID = 1 << 14, MISC_LOST_TO_A_FILTER = 1 << 15, KSYMBOL_REMOVED = 1 };

struct replay {
	struct reading *reading;
	struct profile *profile;
	struct symbol_options options;
	struct perf_file file;
	struct binaries binaries;
	struct tasks tasks;
	struct places places;
	struct recorded_kernel kernel;
	struct sample_stacks stacks;

	bool was_named, was_throttled;
	int samples, weight; /* metrics */
	uint64_t first_time, last_time;
	double lost_records;
	bool knows_lost_samples;
};

static bool goes_by(const struct profile *profile, const struct perf_event *event, const char *wanted)
{
	char *name = (char *)profile_string(profile, event->name);

	return strcmp(name, wanted) == 0 ||
	       span_equals(perf_event_on_any_core((struct text_span){ name, strlen(name) }), wanted);
}

/* perf adds one that takes no samples, to hear of mappings. */
static bool is_dummy(const struct perf_event *event)
{
	return event->attributes.type == PERF_TYPE_SOFTWARE && event->attributes.config == PERF_COUNT_SW_DUMMY;
}

static const struct perf_event *choose_by_name(struct replay *replay, const char *name)
{
	const struct perf_event *first = NULL;

	vec_each (event, &replay->file.events.list) {
		event->is_chosen = goes_by(replay->profile, event, name);
		first = first || !event->is_chosen ? first : event;
	}
	replay->profile->info.event = profile_add_string(replay->profile, name);
	return first;
}

/* As for the text of `perf script`: the one that the user named, or else the first, on every kind of core. */
static void choose_event(struct replay *replay)
{
	struct profile *profile = replay->profile;
	const char *wanted = replay->reading->request->metric;
	const struct perf_event *event = wanted ? choose_by_name(replay, wanted) : NULL;

	replay->was_named = event;
	if (!event) {
		event = replay->file.events.list.items;
		while (is_dummy(event) && event < &vec_last(&replay->file.events.list))
			event++;
		char *name = (char *)profile_string(profile, event->name);
		struct text_span common = perf_event_on_any_core((struct text_span){ name, strlen(name) });
		choose_by_name(replay,
			       profile_string(profile, interner_add(&profile->strings, common.bytes, common.size)));
	}
	const struct perf_event_attr *attributes = &event->attributes;
	bool is_time = attributes->type == PERF_TYPE_SOFTWARE && attributes->config <= PERF_COUNT_SW_TASK_CLOCK;
	const char *name = is_time && !replay->was_named ? METRIC_TIME : profile_string(profile, profile->info.event);
	if (!is_time && (strcmp(name, METRIC_SAMPLES) == 0 || strcmp(name, METRIC_TIME) == 0))
		name = "period";
	replay->samples = profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
	replay->weight = profile_add_metric(profile, name, is_time ? UNIT_NANOSECONDS : UNIT_COUNT);
	profile->info.default_metric = profile->metrics.items[replay->weight].name;
	profile->info.frequency = attributes->freq ? (double)attributes->sample_freq : 0;
	if (!(attributes->sample_type & PERF_SAMPLE_CALLCHAIN))
		profile_add_once(profile, &profile->info.notes,
				 "perf recorded no callers: give it -g, or --call-graph dwarf.");
}

static struct error *damaged(const struct perf_record *record)
{
	return error_new("a record of type %u is too short for its fields" PERF_DAMAGED, record->type);
}

static struct error *on_sample(struct replay *replay, const struct perf_record *record)
{
	struct profile *profile = replay->profile;
	struct perf_event *event = &replay->file.events.list.items[record->event];
	struct perf_sample sample;
	uint32_t stack;

	if (!profile->metrics.len)
		choose_event(replay);
	event->samples++;
	if (!event->is_chosen)
		return NULL;
	if (!perf_sample_parse(event, record->body, &sample))
		return damaged(record);
	const struct task *task = tasks_get(&replay->tasks, sample.pid, sample.tid);
	struct thread thread = { sample.pid, sample.tid, task->space->name, task->name };
	if (!sample.pid && !thread.process && event->attributes.sample_type & PERF_SAMPLE_TID)
		thread.process = thread.name = profile_add_string(profile, "swapper");
	sample_stacks_make(&replay->stacks, event, record->misc, &sample, task->space);
	TRY(reading_add_stack(replay->reading, &profile->stacks, &replay->stacks.frames, &stack));
	uint32_t number = profile_add_sample(profile, profile_add_thread(profile, &thread), stack);
	double weight = sample.period ? (double)sample.period : 1;
	profile_add_value(profile, number, replay->samples, 1);
	profile_add_value(profile, number, replay->weight, weight);
	/* Infinity stands for several, until the end. */
	profile->info.period = profile->info.taken++ == 0 || profile->info.period == weight ? weight : INFINITY;
	replay->first_time = replay->first_time ? replay->first_time : record->time;
	replay->last_time = record->time > replay->last_time ? record->time : replay->last_time;
	if (replay->reading->request->times && record->time >= replay->first_time && record->time)
		vec_push(&profile->timeline, { MIN(record->time - replay->first_time, LIMIT_TIME), weight, number });
	return NULL;
}

static struct error *take_name(struct replay *replay, struct cursor *body, string_id *name)
{
	const char *text = cursor_string(body);

	return reading_add_name(replay->reading, text, strlen(text), name);
}

static struct error *on_mapping(struct replay *replay, const struct perf_record *record, struct cursor *body)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct binary_name name = { .pid = cursor_u32(body) };
	uint32_t tid = cursor_u32(body);
	struct region region = { cursor_u64(body) };
	uint64_t size = cursor_u64(body);
	bool is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);

	region.end = region.start + size;
	region.offset = cursor_u64(body);
	if (record->type == PERF_RECORD_MMAP2 && record->misc & MISC_MAPPING_HAS_BUILD_ID) {
		uint8_t id_size = (uint8_t)cursor_u32(body);
		const void *id = cursor_take(body, sizeof(name.build_id.bytes));

		name.build_id.size = id && id_size <= sizeof(name.build_id.bytes) ? id_size : 0;
		if (id)
			memcpy(name.build_id.bytes, id, name.build_id.size);
	} else if (record->type == PERF_RECORD_MMAP2) {
		cursor_u64(body);
		name.inode = cursor_u64(body);
		name.generation = cursor_u64(body);
	}
	if (record->type == PERF_RECORD_MMAP2)
		cursor_u64(body);
	TRY(take_name(replay, body, &name.path));
	if (mode == PERF_RECORD_MISC_KERNEL)
		recorded_kernel_map(&replay->kernel, &name, region.start, size, region.offset);
	if (mode != PERF_RECORD_MISC_USER || !is_code || body->failed)
		return NULL;
	region.binary = binaries_add(&replay->binaries, &name);
	return tasks_map(&replay->tasks, tasks_get(&replay->tasks, name.pid, tid)->space, region);
}

static struct error *on_task(struct replay *replay, const struct perf_record *record, struct cursor *body)
{
	uint32_t ids[4];
	string_id name = 0;

	for (size_t i = 0; i < (record->type == PERF_RECORD_COMM ? 2 : ARRAY_LEN(ids)); i++)
		ids[i] = cursor_u32(body);
	if (record->type == PERF_RECORD_COMM) {
		TRY(take_name(replay, body, &name));
		tasks_name(&replay->tasks, ids[0], ids[1], name, record->misc & PERF_RECORD_MISC_COMM_EXEC);
		return NULL;
	}
	if (record->type == PERF_RECORD_EXIT) {
		tasks_exit(&replay->tasks, ids[2], cursor_u64(body));
		return NULL;
	}
	/* perf makes up a fork for each process that it found running, and then lists its mappings. */
	return tasks_fork(&replay->tasks, *tasks_get(&replay->tasks, ids[1], ids[3]), ids[0], ids[2],
			  !(record->misc & PERF_RECORD_MISC_FORK_EXEC));
}

static struct error *on_kernel_code(struct replay *replay, struct cursor *body)
{
	uint64_t start = cursor_u64(body);
	uint32_t size = cursor_u32(body);
	string_id name = 0;

	cursor_u16(body);
	bool is_removed = cursor_u16(body) & KSYMBOL_REMOVED;
	TRY(take_name(replay, body, &name));
	if (!is_removed)
		recorded_kernel_add_code(&replay->kernel, start, size, name);
	return NULL;
}

static struct error *on_side_record(struct replay *replay, const struct perf_record *record, struct cursor *body)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return on_mapping(replay, record, body);
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return on_task(replay, record, body);
	case PERF_RECORD_KSYMBOL:
		return on_kernel_code(replay, body);
	case PERF_RECORD_LOST:
		cursor_u64(body);
		replay->lost_records += (double)cursor_u64(body);
		return NULL;
	case PERF_RECORD_LOST_SAMPLES:
		if (record->misc & MISC_LOST_TO_A_FILTER)
			return NULL;
		replay->file.events.list.items[record->event].lost += (double)cursor_u64(body);
		replay->knows_lost_samples = true;
		return NULL;
	default:
		replay->was_throttled |= record->type == PERF_RECORD_THROTTLE;
		return NULL;
	}
}

static struct error *on_record(void *context, const struct perf_record *record)
{
	struct cursor body = record->body;

	if (record->type == PERF_RECORD_SAMPLE)
		return on_sample(context, record);
	TRY(on_side_record(context, record, &body));
	return body.failed ? damaged(record) : NULL;
}

/* The kernel counts the records that it dropped. Newer versions of perf add how many of each event's those were. */
static void add_losses(struct replay *replay)
{
	struct profile *profile = replay->profile;
	double count = replay->knows_lost_samples ? 0 : replay->lost_records;
	double mean = profile->info.taken > 0 ? profile_total(profile, replay->weight) / profile->info.taken : 0;

	vec_each (event, &replay->file.events.list)
		count += event->is_chosen ? event->lost : 0;
	if (count == 0)
		return;
	uint32_t marker = profile_add_marker(profile, MARKER_LOST_PREFIX CAUSE_LOST "]");
	struct thread thread = { .process = profile_add_string(profile, "[lost]") };
	uint32_t sample = profile_add_sample(profile, profile_add_thread(profile, &thread),
					     profile_add_stack(profile, &marker, 1));
	profile_add_value(profile, sample, replay->samples, count);
	profile_add_value(profile, sample, replay->weight, round(count * mean));
	profile_add_tally(&profile->info.lost, profile_add_string(profile, CAUSE_LOST), 0, count);
	profile->info.taken += count;
	if (profile->timeline.len)
		vec_push(&profile->timeline, { replay->last_time - replay->first_time, round(count * mean), sample });
}

static void name_other_events(const struct replay *replay)
{
	AUTO_FREE char *list = mem_string("");

	vec_each (event, &replay->file.events.list) {
		if (event->is_chosen || !event->samples)
			continue;
		AUTO_FREE char *head = list;
		list = mem_printf("%s%s%.200s (%zu samples)", head, *head ? ", " : "",
				  profile_string(replay->profile, event->name), event->samples);
	}
	if (*list && !replay->was_named)
		reading_warn(replay->reading, "read the event %s; it also has %s, which --metric picks",
			     profile_string(replay->profile, replay->profile->info.event), list);
}

static struct error *finish(struct replay *replay)
{
	struct profile *profile = replay->profile;
	struct profile_info *info = &profile->info;

	if (!replay->file.events.list.len)
		return error_new("it describes no event: check that perf started");
	if (!profile->metrics.len)
		choose_event(replay);
	add_losses(replay);
	timeline_restore_order(profile);
	info->host = replay->file.host;
	info->kernel = replay->file.release;
	info->duration = replay->last_time - replay->first_time;
	info->period = isfinite(info->period) ? info->period : 0;
	if (replay->was_throttled)
		profile_add_once(profile, &info->notes, "The kernel throttled perf's sampling, so totals are too low.");
	name_other_events(replay);
	binaries_report(&replay->binaries);
	return NULL;
}

static void replay_deinit(struct replay *replay)
{
	sample_stacks_deinit(&replay->stacks);
	recorded_kernel_deinit(&replay->kernel);
	places_deinit(&replay->places);
	tasks_deinit(&replay->tasks);
	binaries_deinit(&replay->binaries);
	perf_file_deinit(&replay->file);
}

static struct error *read_perf_data(struct reading *reading)
{
	const struct symbol_options *options = reading->request->other_options;
	CLEANUP(replay_deinit) struct replay replay = { reading, reading->profile, *options };

	replay.options.addresses = reading->request->addresses;
	replay.binaries = (struct binaries){ reading, &replay.file, &replay.options };
	replay.places.binaries = &replay.binaries;
	replay.kernel.binaries = &replay.binaries;
	replay.stacks = (struct sample_stacks){ &replay.places, &replay.kernel };
	places_init(&replay.places);
	TRY(perf_file_read(reading, &replay.file, on_record, &replay));
	return finish(&replay);
}

const struct reader replay_reader = { perf_file_recognizes, read_perf_data };
