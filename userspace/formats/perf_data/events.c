#include "formats/perf_data/events.h"

#include "formats/perf_script/header.h"

#include <inttypes.h>

/* These are newer than some systems' headers. */
enum { FORMAT_LOST = 1 << 4, BRANCH_HARDWARE_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };
enum { BRANCH_SIZE = 24, MOST_IDS = 1 << 20 };

void perf_events_deinit(struct perf_events *events)
{
	vec_free(&events->list);
	table_deinit(&events->by_id);
}

/* For a file that does not name its events. */
static string_id name_by_number(struct profile *profile, const struct perf_event_attr *attributes)
{
	static const char *const software[] = { "cpu-clock", "task-clock", "page-faults", "context-switches" };
	static const char *const hardware[] = { "cycles", "instructions", "cache-references", "cache-misses" };
	AUTO_FREE char *name = mem_printf("event-%u-%" PRIx64, attributes->type, (uint64_t)attributes->config);

	if (attributes->type == PERF_TYPE_SOFTWARE && attributes->config < ARRAY_LEN(software))
		return profile_add_string(profile, software[attributes->config]);
	if (attributes->type == PERF_TYPE_HARDWARE && attributes->config < ARRAY_LEN(hardware))
		return profile_add_string(profile, hardware[attributes->config]);
	return profile_add_string(profile, name);
}

struct error *perf_events_add(struct reading *reading, struct perf_events *events, struct cursor attributes,
			      struct cursor ids)
{
	struct perf_event event = { 0 };

	if (attributes.size < PERF_ATTR_SIZE_VER0 || ids.failed)
		return error_new("the description of an event is damaged" PERF_DAMAGED);
	TRY(reading_check_metrics(events->list.len + 1));
	memcpy(&event.attributes, attributes.data,
	       attributes.size < sizeof(event.attributes) ? attributes.size : sizeof(event.attributes));
	event.name = name_by_number(reading->profile, &event.attributes);
	if (!events->list.len)
		events->by_id = TABLE(uint64_t, uint32_t);
	while (cursor_left(&ids) >= sizeof(uint64_t) && events->by_id.len < MOST_IDS)
		*(uint32_t *)table_put(&events->by_id, &(uint64_t){ cursor_u64(&ids) }, NULL) =
			(uint32_t)events->list.len;
	vec_push(&events->list, event);
	return NULL;
}

struct error *perf_events_name(struct reading *reading, struct perf_events *events, size_t position, struct cursor name)
{
	if (position >= events->list.len || !cursor_left(&name) || !name.data[name.at])
		return NULL;
	char *text = (char *)name.data + name.at;
	struct text_span span =
		perf_event_without_modifiers((struct text_span){ text, strnlen(text, cursor_left(&name)) });

	return reading_add_name(reading, span.bytes, span.size, &events->list.items[position].name);
}

size_t perf_events_find(const struct perf_events *events, uint64_t id)
{
	const uint32_t *position = events->list.len ? table_get(&events->by_id, &id) : NULL;

	return position ? *position : events->list.len;
}

static size_t size_of(uint64_t type, uint64_t fields)
{
	return sizeof(uint64_t) * (size_t)__builtin_popcountll(type & fields);
}

static uint64_t word_at(struct cursor body, size_t offset)
{
	cursor_seek(&body, offset);
	return cursor_u64(&body);
}

/* perf sees to it that the ID is in the same place for all events. 0, in the records that it makes up, is the first. */
static uint64_t id_of(uint64_t type, const struct perf_record *record)
{
	struct cursor body = record->body;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	if (type & PERF_SAMPLE_IDENTIFIER)
		return word_at(body, is_sample ? 0 : body.size - sizeof(uint64_t));
	if (!(type & PERF_SAMPLE_ID))
		return 0;
	return word_at(body,
		       is_sample ? size_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
				 : body.size - size_of(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
}

struct error *perf_events_identify(const struct perf_events *events, struct perf_record *record)
{
	const uint64_t from_time =
		PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	if (!events->list.len)
		return error_new("a record comes before any event is described" PERF_DAMAGED);
	if (!is_sample && !events->list.items[0].attributes.sample_id_all)
		return NULL;
	uint64_t id = events->list.len > 1 ? id_of(events->list.items[0].attributes.sample_type, record) : 0;
	size_t position = id ? perf_events_find(events, id) : 0;
	if (position == events->list.len && is_sample)
		return error_new("a sample is of no event that the file describes" PERF_DAMAGED);
	record->event = position < events->list.len ? (uint32_t)position : 0;
	uint64_t type = events->list.items[record->event].attributes.sample_type;
	size_t trailer = is_sample ? 0 : size_of(type, from_time | PERF_SAMPLE_TID);
	/* Those that perf makes up for one event may be shorter. */
	if (trailer > record->body.size)
		return NULL;
	if (type & PERF_SAMPLE_TIME)
		record->time = word_at(record->body, is_sample ? size_of(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
										       PERF_SAMPLE_TID)
							       : record->body.size - size_of(type, from_time));
	record->time = record->time == UINT64_MAX ? 0 : record->time;
	return NULL;
}

static struct cursor take_items(struct cursor *body, uint64_t count, size_t size)
{
	return cursor_split(body, count < UINT16_MAX ? count * size : UINT64_MAX);
}

static void skip_counters(struct cursor *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;

	cursor_take(body, size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	take_items(body, count, sizeof(uint64_t) + size_of(format, PERF_FORMAT_ID | FORMAT_LOST));
}

static void skip_branches(struct cursor *body, uint64_t kinds)
{
	uint64_t count = cursor_u64(body);

	cursor_take(body, size_of(kinds, BRANCH_HARDWARE_INDEX));
	take_items(body, count, BRANCH_SIZE + size_of(kinds, BRANCH_COUNTERS));
}

bool perf_sample_parse(const struct perf_event *event, struct cursor body, struct perf_sample *sample)
{
	const struct perf_event_attr *attributes = &event->attributes;
	uint64_t type = attributes->sample_type;

	*sample = (struct perf_sample){ .period = attributes->freq ? 0 : attributes->sample_period };
	cursor_take(&body, size_of(type, PERF_SAMPLE_IDENTIFIER));
	if (type & PERF_SAMPLE_IP)
		sample->ip = cursor_u64(&body);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = cursor_u32(&body);
		sample->tid = cursor_u32(&body);
	}
	cursor_take(&body, size_of(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
						 PERF_SAMPLE_CPU));
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(&body);
	if (type & PERF_SAMPLE_READ)
		skip_counters(&body, attributes->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = take_items(&body, cursor_u64(&body), sizeof(uint64_t));
	if (type & PERF_SAMPLE_RAW)
		cursor_take(&body, cursor_u32(&body));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, attributes->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->abi = cursor_u64(&body);
	if (sample->abi)
		sample->registers = cursor_split(&body, size_of(attributes->sample_regs_user, UINT64_MAX));
	uint64_t size = type & PERF_SAMPLE_STACK_USER ? cursor_u64(&body) : 0;
	if (size) {
		struct cursor room = cursor_split(&body, size);

		sample->stack = cursor_split(&room, cursor_u64(&body));
		sample->is_stack_full = sample->stack.size == size;
	}
	return !body.failed && !sample->stack.failed;
}
