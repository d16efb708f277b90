#include "formats/perf_data/features.h"

enum feature { BUILD_IDS = 2, HOST = 3, RELEASE = 4, MACHINE = 6, EVENT_NAMES = 12, IS_FOLDER = 24 };
enum { MISC_HAS_BUILD_ID_SIZE = 1 << 15, BUILD_ID_ROOM = 24 };

bool perf_feature_is_wanted(uint64_t feature)
{
	return feature == BUILD_IDS || feature == HOST || feature == RELEASE || feature == MACHINE ||
	       feature == EVENT_NAMES || feature == IS_FOLDER;
}

static struct cursor take_string(struct cursor *bytes)
{
	return cursor_split(bytes, cursor_u32(bytes));
}

static struct error *read_string(struct reading *reading, struct cursor bytes, string_id *text)
{
	struct cursor string = take_string(&bytes);

	return reading_add_name(reading, (const char *)string.data, string.size, text);
}

struct error *perf_build_id_read(struct reading *reading, struct perf_file *file, uint16_t misc, struct cursor body)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perf_build_id id = { sizeof(id.bytes) };
	string_id path;

	cursor_u32(&body);
	const uint8_t *bytes = cursor_take(&body, BUILD_ID_ROOM);
	if (!bytes || (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER))
		return NULL;
	memcpy(id.bytes, bytes, sizeof(id.bytes));
	if (misc & MISC_HAS_BUILD_ID_SIZE && bytes[sizeof(id.bytes)] < id.size)
		id.size = bytes[sizeof(id.bytes)];
	TRY(reading_add_name(reading, (const char *)body.data + body.at, cursor_left(&body), &path));
	/* The kernel has its file's name if perf found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(profile_string(reading->profile, path), "vmlinux"))
		path = profile_add_string(reading->profile, PERF_KERNEL_PATH);
	bool added;
	struct perf_build_id *known = table_put(&file->build_ids, &path, &added);
	/* Containers may have different files at one path, and nothing says which a mapping was. */
	*known = added || memcmp(known, &id, sizeof(id)) == 0 ? id : (struct perf_build_id){ 0 };
	return NULL;
}

static struct error *read_build_ids(struct reading *reading, struct perf_file *file, struct cursor bytes)
{
	while (cursor_left(&bytes)) {
		cursor_u32(&bytes);
		uint16_t misc = cursor_u16(&bytes);
		struct cursor body =
			cursor_split(&bytes, cursor_u16(&bytes) - (uint64_t)sizeof(struct perf_event_header));
		TRY(perf_build_id_read(reading, file, misc, body));
	}
	return NULL;
}

static struct error *read_event_names(struct reading *reading, struct perf_file *file, struct cursor bytes)
{
	uint32_t count = cursor_u32(&bytes);
	uint32_t attributes_size = cursor_u32(&bytes);

	for (size_t i = 0; i < count && i < file->events.list.len; i++) {
		cursor_take(&bytes, attributes_size);
		uint64_t ids = cursor_u32(&bytes);
		TRY(perf_events_name(reading, &file->events, i, take_string(&bytes)));
		cursor_take(&bytes, ids * sizeof(uint64_t));
	}
	return NULL;
}

struct error *perf_feature_read(struct reading *reading, struct perf_file *file, uint64_t feature, struct cursor bytes)
{
	switch (feature) {
	case BUILD_IDS:
		return read_build_ids(reading, file, bytes);
	case HOST:
		return read_string(reading, bytes, &file->host);
	case RELEASE:
		return read_string(reading, bytes, &file->release);
	case MACHINE:
		return read_string(reading, bytes, &file->machine);
	case EVENT_NAMES:
		return read_event_names(reading, file, bytes);
	case IS_FOLDER:
		return error_new("it is part of a folder from 'perf record --threads': use 'perf script -i FOLDER | "
				 "flametap report -'");
	default:
		return NULL;
	}
}
