#include "formats/input/reading.h"

#include "base/text.h"

void reading_warn(const struct reading *reading, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *message = mem_vprintf(format, args);
	va_end(args);
	if (reading->request->warn)
		reading->request->warn(reading->request->context, message);
}

void reading_skip_line(struct reading *reading)
{
	if (reading->skipped < SKIPPED_LINES_SHOWN)
		reading->skipped_lines[reading->skipped] = reading->source.line;
	reading->skipped++;
}

void reading_report_skipped(const struct reading *reading, const char *form)
{
	char list[(SKIPPED_LINES_SHOWN + 2) * 24];
	size_t at = 0;

	if (!reading->skipped)
		return;
	for (size_t i = 0; i < reading->skipped && i < SKIPPED_LINES_SHOWN; i++)
		at += (size_t)snprintf(list + at, sizeof(list) - at, "%s%zu", i ? ", " : "", reading->skipped_lines[i]);
	if (reading->skipped > SKIPPED_LINES_SHOWN)
		snprintf(list + at, sizeof(list) - at, " and %zu more", reading->skipped - SKIPPED_LINES_SHOWN);
	reading_warn(reading, "skipped line%s %s: expected %s", reading->skipped > 1 ? "s" : "", list, form);
}

struct error *reading_add_name(struct reading *reading, const char *bytes, size_t size, string_id *name)
{
	size = size ? strnlen(bytes, size) : 0;
	if (size > LIMIT_NAME_BYTES)
		return error_new("a name is longer than the limit of %u MiB: shorten it", LIMIT_NAME_BYTES >> 20);
	*name = interner_add(&reading->profile->strings, bytes, size);
	return NULL;
}

struct error *reading_check_depth(size_t depth)
{
	if (depth > LIMIT_STACK_DEPTH)
		return error_new("a stack is deeper than the limit of %u frames: record with a lower depth",
				 LIMIT_STACK_DEPTH);
	return NULL;
}

struct error *reading_imply_frames(struct reading *reading, size_t count)
{
	reading->implied_frames += count;
	if (reading->implied_frames > LIMIT_IMPLIED_FRAMES_FROM + LIMIT_IMPLIED_FRAMES_PER_BYTE * reading->source.size)
		return error_new(
			"its stacks are so deep that they hold more than the limit of %u frames for each byte of "
			"the file: record with a lower depth",
			LIMIT_IMPLIED_FRAMES_PER_BYTE);
	return NULL;
}

struct error *reading_check_metrics(size_t count)
{
	if (count > LIMIT_METRICS)
		return error_new("it has more than the limit of %u metrics or events: record fewer", LIMIT_METRICS);
	return NULL;
}

struct error *reading_add_stack(struct reading *reading, struct interner *stacks, const struct u32_vec *frames,
				uint32_t *stack)
{
	size_t known = interner_count(stacks);

	TRY(reading_check_depth(frames->len));
	*stack = interner_add(stacks, frames->items, frames->len * sizeof(*frames->items));
	if (*stack == known)
		reading->stored_frames += frames->len;
	if (reading->stored_frames > LIMIT_STORED_FRAMES)
		return error_new("its distinct stacks hold more than the limit of %s frames: split the profile",
				 text_count(LIMIT_STORED_FRAMES).text);
	return NULL;
}

static bool is_marker(const char *name)
{
	static const char *const prefixes[] = { MARKER_INCOMPLETE, MARKER_TRUNCATED,   MARKER_LOST_PREFIX,
						MARKER_OUTSIDE,	   MARKER_WAIT_PREFIX, MARKER_WAKER_PREFIX };

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		if (text_starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

enum frame_kind reading_guess_kind(const struct profile *profile, const struct frame *frame)
{
	const char *module = basename(profile_string(profile, frame->module));
	const char *file = profile_string(profile, frame->file);

	if (is_marker(profile_string(profile, frame->name)))
		return FRAME_MARKER;
	if (text_starts_with(module, "[kernel") || text_starts_with(module, "vmlinux") ||
	    text_ends_with(module, ".ko") || strstr(module, ".ko."))
		return FRAME_KERNEL;
	if ((text_starts_with(module, "perf-") && text_ends_with(module, ".map")) ||
	    text_starts_with(module, "jitted-") || text_starts_with(module, "[JIT]"))
		return FRAME_JIT;
	return text_ends_with(file, ".py") || text_starts_with(file, "<frozen ") ? FRAME_INTERPRETED : FRAME_NATIVE;
}

enum unit reading_parse_unit(const char *name, double *scale)
{
	static const struct {
		const char *names[2];
		enum unit unit;
		double scale;
	} units[] = {
		{ { "count", "" }, UNIT_COUNT, 1 },
		{ { "none", "samples" }, UNIT_COUNT, 1 },
		{ { "nanoseconds", "ns" }, UNIT_NANOSECONDS, 1 },
		{ { "microseconds", "us" }, UNIT_NANOSECONDS, 1e3 },
		{ { "milliseconds", "ms" }, UNIT_NANOSECONDS, 1e6 },
		{ { "seconds", "s" }, UNIT_NANOSECONDS, 1e9 },
		{ { "bytes", "byte" }, UNIT_BYTES, 1 },
		{ { "kilobytes", "kb" }, UNIT_BYTES, 1024 },
	};

	for (size_t i = 0; i < ARRAY_LEN(units); i++) {
		*scale = units[i].scale;
		if (strcmp(name, units[i].names[0]) == 0 || strcmp(name, units[i].names[1]) == 0)
			return units[i].unit;
	}
	*scale = 1;
	return UNIT_OTHER;
}

void reading_reverse(struct u32_vec *frames)
{
	for (size_t low = 0; low < frames->len / 2; low++) {
		uint32_t frame = frames->items[low];

		frames->items[low] = frames->items[frames->len - 1 - low];
		frames->items[frames->len - 1 - low] = frame;
	}
}
