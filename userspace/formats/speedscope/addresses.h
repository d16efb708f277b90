/* Addresses in a speedscope file. Its frames and stacks are those of functions, as viewers want them. Each frame lists
 * the addresses that it had, and each stack has one or more parts, which choose among these. docs/formats.md has the
 * layout. */
#pragma once

#include "base/json.h"
#include "formats/input/json_reader.h"
#include "formats/speedscope/plan.h"

#define ADDRESS_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
enum { ADDRESS_DIGIT_BITS = 6 };

/* The digits that a choice among `count` addresses takes. */
static inline int address_choice_width(size_t count)
{
	int width = 0;

	for (size_t last = count ? count - 1 : 0; last; last >>= ADDRESS_DIGIT_BITS)
		width++;
	return width;
}

struct address_writer;

/* `plan` is for `merged`, which profile_without_addresses() made of `profile`, giving `samples`. */
NEVER_NULL struct address_writer *address_writer_create(const struct profile *profile, const struct profile *merged,
							const uint32_t *samples, const struct speedscope_plan *plan);
void address_writer_destroy(struct address_writer *writer);
/* These write members into an open object: the frame at a position of the file's list, and "flametap". */
void address_writer_frame(const struct address_writer *writer, struct json *json, uint32_t position);
void address_writer_parts(const struct address_writer *writer, struct json *json);

/* What a file says of addresses. It starts zeroed, and stays so unless they were asked for. */
struct address_fields {
	struct u64_vec addresses; /* of all frames, end to end */
	struct u32_vec mappings; /* for each of those */
	struct u32_vec ends; /* of each frame's */
	struct VEC(struct profile_mapping) ranges;
	struct u32_vec parts; /* strings */
	struct u32_vec ticks;
	/* The item that is being read. */
	uint64_t step;
	struct profile_mapping range;
	string_id part;
};

extern const struct json_rule address_frame_rules[], address_rules[];

void address_fields_end_frame(struct address_fields *fields);
void address_fields_deinit(struct address_fields *fields);

/* Makes samples of the parts, one stack after another. */
struct address_reader {
	struct reading *reading;
	struct address_fields *fields;
	size_t next; /* part */
	struct u32_vec frames;
};

/* After the last stack: no part may be left. */
MUST_USE struct error *address_reader_finish(const struct address_reader *reader);

static inline void address_reader_deinit(struct address_reader *reader)
{
	vec_free(&reader->frames);
}

/* Enters the next stack: `frames`, which the file gives as `positions`, with one of `values` for each metric.
 * Appends to `samples` one for each of its parts. */
MUST_USE struct error *address_reader_enter(struct address_reader *reader, uint32_t thread, const uint32_t *positions,
					    const struct u32_vec *frames, const double *values,
					    struct u32_vec *samples);
