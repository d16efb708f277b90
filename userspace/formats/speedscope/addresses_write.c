#include "formats/speedscope/addresses.h"

#include "base/sort.h"

struct choice {
	uint32_t position, mapping;
	uint64_t address;
};

struct address_writer {
	const struct profile *profile, *merged;
	const struct speedscope_plan *plan;
	struct VEC(struct choice) choices; /* sorted */
	uint32_t *first_choice; /* for each position in the file's frames, and one more */
	uint32_t *choice_of_frame; /* for each of the profile's frames that is in use */
	uint32_t *first_part, *next_part; /* for each merged sample, and each part: a sample plus 1, or 0 */
	uint32_t *rank; /* of each sample among the parts of its stack */
};

static int compare_choices(const void *left, const void *right)
{
	const struct choice *a = left;
	const struct choice *b = right;

	if (a->position != b->position)
		return COMPARE(a->position, b->position);
	return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->mapping, b->mapping);
}

static void list_choices(struct address_writer *writer, const uint32_t *samples)
{
	const struct profile *profile = writer->profile;
	AUTO_TABLE struct table seen = TABLE_OF_KEYS(struct choice);
	uint32_t *of_frame = writer->choice_of_frame; /* at first the number in `seen` plus 1 */

	for (uint32_t i = 0; i < profile->samples.len; i++) {
		struct stack stack = profile_stack(profile, profile_sample(profile, i)->stack);
		struct stack merged = profile_stack(writer->merged, profile_sample(writer->merged, samples[i])->stack);

		for (size_t level = 0; level < stack.depth; level++) {
			if (of_frame[stack.frames[level]])
				continue;
			const struct frame *frame = profile_frame(profile, stack.frames[level]);
			struct choice choice = { writer->plan->frame_positions.items[merged.frames[level]],
						 frame->mapping, frame->address };
			of_frame[stack.frames[level]] = table_insert(&seen, &choice, NULL) + 1;
		}
	}
	vec_append(&writer->choices, seen.keys, seen.len);
	vec_sort_by(&writer->choices, position, compare_choices);
	AUTO_FREE uint32_t *sorted = mem_array(seen.len + 1, sizeof(*sorted));
	for (uint32_t i = 0; i < writer->choices.len; i++) {
		sorted[table_index(&seen, &writer->choices.items[i]) + 1] = i;
		writer->first_choice[writer->choices.items[i].position + 1] = i + 1;
	}
	for (size_t frame = 0; frame < profile->frames.len; frame++)
		of_frame[frame] = sorted[of_frame[frame]];
}

struct address_writer *address_writer_create(const struct profile *profile, const struct profile *merged,
					     const uint32_t *samples, const struct speedscope_plan *plan)
{
	struct address_writer writer = {
		profile,
		merged,
		plan,
		.first_choice = mem_array(plan->frames.len + 1, sizeof(uint32_t)),
		.choice_of_frame = mem_array(profile->frames.len, sizeof(uint32_t)),
		.first_part = mem_array(merged->samples.len, sizeof(uint32_t)),
		.next_part = mem_array(profile->samples.len, sizeof(uint32_t)),
		.rank = mem_array(profile->samples.len, sizeof(uint32_t)),
	};
	AUTO_FREE uint32_t *last = mem_array(merged->samples.len, sizeof(*last));

	list_choices(&writer, samples);
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		uint32_t before = last[samples[i]];

		*(before ? &writer.next_part[before - 1] : &writer.first_part[samples[i]]) = last[samples[i]] = i + 1;
		writer.rank[i] = before ? writer.rank[before - 1] + 1 : 0;
	}
	return mem_copy(&writer, sizeof(writer));
}

void address_writer_destroy(struct address_writer *writer)
{
	if (!writer)
		return;
	vec_free(&writer->choices);
	free(writer->first_choice);
	free(writer->choice_of_frame);
	free(writer->first_part);
	free(writer->next_part);
	free(writer->rank);
	free(writer);
}

void address_writer_frame(const struct address_writer *writer, struct json *json, uint32_t position)
{
	const struct choice *first = writer->choices.items + writer->first_choice[position];
	const struct choice *end = writer->choices.items + writer->first_choice[position + 1];
	bool is_usual = true;

	if (end - first == 1 && !first->mapping)
		return;
	json_open(json, "addresses", '[');
	for (const struct choice *choice = first; choice < end; choice++) {
		json_uint(json, NULL, choice->address - (choice == first ? 0 : choice[-1].address));
		is_usual &= choice->mapping == (choice->address ? MAPPING_OWN : MAPPING_NONE);
	}
	json_close(json, ']');
	if (is_usual)
		return;
	json_open(json, "mappings", '[');
	for (const struct choice *choice = first; choice < end; choice++)
		json_uint(json, NULL, choice->mapping);
	json_close(json, ']');
}

static void write_choices(const struct address_writer *writer, struct output *out, uint32_t sample)
{
	struct stack stack = profile_stack(writer->profile, profile_sample(writer->profile, sample)->stack);

	for (size_t level = 0; level < stack.depth; level++) {
		uint32_t choice = writer->choice_of_frame[stack.frames[level]];
		const uint32_t *first = &writer->first_choice[writer->choices.items[choice].position];

		for (int digit = address_choice_width(first[1] - first[0]); digit-- > 0;)
			output_char(out, ADDRESS_DIGITS[((choice - first[0]) >> digit * ADDRESS_DIGIT_BITS) %
							(1 << ADDRESS_DIGIT_BITS)]);
	}
}

/* Mostly every sample weighs the same, and the first value then tells the others. */
static void write_values(const struct address_writer *writer, struct output *out, uint32_t part, uint32_t whole)
{
	double first = profile_value(writer->profile, part, 0);
	int count = 1;

	for (int metric = 1; metric < (int)writer->profile->metrics.len; metric++) {
		if (profile_value(writer->profile, part, metric) !=
		    profile_value(writer->merged, whole, metric) * first / profile_value(writer->merged, whole, 0))
			count = (int)writer->profile->metrics.len;
	}
	for (int metric = 0; metric < count; metric++) {
		output_char(out, ' ');
		output_double(out, profile_value(writer->profile, part, metric));
	}
}

static void write_stack(const struct address_writer *writer, struct json *json, uint32_t whole)
{
	uint32_t first = writer->first_part[whole];

	for (uint32_t part = first; part; part = writer->next_part[part - 1]) {
		json_key(json, NULL);
		output_text(json->out, part == first ? "\"" : "\"+");
		write_choices(writer, json->out, part - 1);
		if (writer->next_part[first - 1] && writer->profile->metrics.len)
			write_values(writer, json->out, part - 1, whole);
		output_char(json->out, '"');
	}
}

void address_writer_parts(const struct address_writer *writer, struct json *json)
{
	const struct profile *profile = writer->profile;

	json_break(json);
	json_open(json, "addresses", '{');
	json_open(json, "mappings", '[');
	for (uint32_t i = MAPPING_OWN + 1; i < profile->mappings.len; i++) {
		json_open(json, NULL, '{');
		json_uint(json, "start", profile_mapping(profile, i)->start);
		json_uint(json, "limit", profile_mapping(profile, i)->limit);
		json_uint(json, "offset", profile_mapping(profile, i)->offset);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "parts", '[');
	vec_each (thread, &writer->plan->threads) {
		vec_each (sample, &thread->samples)
			write_stack(writer, json, *sample);
	}
	json_close(json, ']');
	json_open(json, "timeline", '[');
	vec_each (thread, &writer->plan->threads) {
		vec_each (tick, &thread->ticks)
			json_uint(json, NULL, writer->rank[profile->timeline.items[*tick].sample]);
	}
	json_close(json, ']');
	json_close(json, '}');
}
