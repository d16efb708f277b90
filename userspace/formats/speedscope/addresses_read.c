#include "formats/speedscope/addresses.h"

#include <math.h>

#define AT(field) offsetof(struct address_fields, field)

static size_t first_address(const struct address_fields *fields, size_t position)
{
	return position ? fields->ends.items[position - 1] : 0;
}

static struct error *add_step(struct reading *reading, void *base)
{
	struct address_fields *fields = base;
	bool is_first = fields->addresses.len == first_address(fields, fields->ends.len);

	vec_push(&fields->addresses, fields->step + (is_first ? 0 : vec_last(&fields->addresses)));
	return NULL;
}

static struct error *add_range(struct reading *reading, void *base)
{
	struct address_fields *fields = base;

	vec_push(&fields->ranges, fields->range);
	fields->range = (struct profile_mapping){ 0 };
	return NULL;
}

static struct error *add_part(struct reading *reading, void *base)
{
	struct address_fields *fields = base;

	vec_push(&fields->parts, fields->part);
	return NULL;
}

static const struct json_rule step_rule = { NULL, JSON_UINT64, AT(step), .after = add_step };
static const struct json_rule part_rule = { NULL, JSON_STRING, AT(part), .after = add_part };

static const struct json_rule range_rules[] = {
	{ "start", JSON_UINT64, AT(range.start) },
	{ "limit", JSON_UINT64, AT(range.limit) },
	{ "offset", JSON_UINT64, AT(range.offset) },
	{ 0 },
};

const struct json_rule address_frame_rules[] = {
	{ "addresses", JSON_ARRAY, 0, &step_rule, .is_address = true },
	{ "mappings", JSON_INDICES, AT(mappings), .is_address = true },
	{ 0 },
};

const struct json_rule address_rules[] = {
	{ "mappings", JSON_ARRAY, 0, JSON_EACH(0, range_rules, add_range) },
	{ "parts", JSON_ARRAY, 0, &part_rule },
	{ "timeline", JSON_INDICES, AT(ticks) },
	{ 0 },
};

void address_fields_end_frame(struct address_fields *fields)
{
	for (size_t i = fields->mappings.len; i < fields->addresses.len; i++)
		vec_push(&fields->mappings, fields->addresses.items[i] ? MAPPING_OWN : MAPPING_NONE);
	fields->mappings.len = fields->addresses.len;
	vec_push(&fields->ends, (uint32_t)fields->addresses.len);
}

void address_fields_deinit(struct address_fields *fields)
{
	vec_free(&fields->addresses);
	vec_free(&fields->mappings);
	vec_free(&fields->ends);
	vec_free(&fields->ranges);
	vec_free(&fields->parts);
	vec_free(&fields->ticks);
}

/* Gives a frame the address that the next digits choose. */
static bool locate(const struct address_reader *reader, const char **text, uint32_t position, uint32_t *number)
{
	static const char digits[] = ADDRESS_DIGITS;
	const struct address_fields *fields = reader->fields;
	struct profile *profile = reader->reading->profile;
	size_t first = first_address(fields, position);
	size_t count = fields->ends.items[position] - first;
	size_t choice = 0;

	if (!count)
		return true;
	for (int width = address_choice_width(count); width-- > 0;) {
		const char *digit = memchr(digits, *(*text)++, sizeof(digits) - 1);

		if (!digit)
			return false;
		choice = choice << ADDRESS_DIGIT_BITS | (size_t)(digit - digits);
	}
	if (choice >= count || fields->mappings.items[first + choice] > MAPPING_OWN + fields->ranges.len)
		return false;
	struct frame frame = *profile_frame(profile, *number);
	frame.mapping = fields->mappings.items[first + choice];
	if (frame.mapping > MAPPING_OWN)
		frame.mapping = profile_add_mapping(profile, &fields->ranges.items[frame.mapping - MAPPING_OWN - 1]);
	frame.address = frame.mapping ? fields->addresses.items[first + choice] : 0;
	*number = profile_add_frame(profile, &frame);
	return true;
}

/* There may be none, for all that the stack has; the first, with the others in proportion; or each. */
static bool parse_values(const char *text, const double *whole, size_t width, double *values)
{
	size_t count = 0;

	for (char *end; *text == ' ' && count < width; text = end)
		values[count++] = strtod(text, &end);
	for (size_t i = count; i < width; i++)
		values[i] = count ? whole[i] * values[0] / whole[0] : whole[i];
	for (size_t i = 0; i < width; i++) {
		if (!(fabs(values[i]) <= LIMIT_VALUE))
			return false;
	}
	return !*text && (count <= 1 || count == width);
}

static struct error *misfit(void)
{
	return error_new("its \"addresses\" do not fit its stacks: remove that key from \"flametap\", or export the "
			 "profile again");
}

static const char *next_part(const struct address_reader *reader)
{
	const struct u32_vec *parts = &reader->fields->parts;

	return reader->next < parts->len ? profile_string(reader->reading->profile, parts->items[reader->next]) : NULL;
}

struct error *address_reader_finish(const struct address_reader *reader)
{
	return next_part(reader) ? misfit() : NULL;
}

/* The figures must not depend on whether addresses were asked for. */
static bool add_up(const struct profile *profile, const double *sums, const double *values)
{
	for (int metric = 0; metric < (int)profile->metrics.len; metric++) {
		if (metric != profile_find_metric(profile, METRIC_WAIT_MAX) &&
		    fabs(sums[metric] - values[metric]) > fabs(values[metric]) * 1e-9)
			return false;
	}
	return true;
}

struct error *address_reader_enter(struct address_reader *reader, uint32_t thread, const uint32_t *positions,
				   const struct u32_vec *frames, const double *values, struct u32_vec *samples)
{
	struct profile *profile = reader->reading->profile;
	const char *text = next_part(reader);
	double sums[LIMIT_METRICS] = { 0 };
	double part[LIMIT_METRICS] = { 0 };
	uint32_t stack;

	if (!text)
		return misfit();
	do {
		reader->frames.len = 0;
		vec_append(&reader->frames, frames->items, frames->len);
		for (size_t level = 0; level < frames->len; level++) {
			if (!locate(reader, &text, positions[level], &reader->frames.items[level]))
				return misfit();
		}
		if (!parse_values(text, values, profile->metrics.len, part))
			return misfit();
		TRY(reading_add_stack(reader->reading, &profile->stacks, &reader->frames, &stack));
		vec_push(samples, profile_add_sample(profile, thread, stack));
		for (int metric = 0; metric < (int)profile->metrics.len; metric++) {
			profile_add_value(profile, vec_last(samples), metric, part[metric]);
			sums[metric] += part[metric];
		}
		reader->next++;
		text = next_part(reader);
	} while (text && *text++ == '+');
	return add_up(profile, sums, values) ? NULL : misfit();
}
