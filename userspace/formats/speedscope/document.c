#include "formats/speedscope/document.h"

#include <math.h>

struct event {
	string_id type;
	double at;
	uint64_t frame;
};

/* The document, and the items that are being read. */
struct parse {
	struct speedscope_document document;
	struct frame_fields frame;
	struct document_profile profile;
	struct u32_vec stack;
	struct double_vec weights;
	struct event event;
	struct u32_vec open_frames;
	double first_at, last_at, longest_step_back;
	size_t steps_back;
	struct thread_fields thread;
	struct document_row row;
	struct double_vec tick;
};

#define AT(field) offsetof(struct parse, field)
#define AGAIN ": export the profile again"

static struct error *add_frame(struct reading *reading, void *base)
{
	struct parse *parse = base;
	struct frame frame = info_take_frame(reading->profile, &parse->frame);

	vec_push(&parse->document.frames, profile_add_frame(reading->profile, &frame));
	address_fields_end_frame(&parse->document.addresses);
	return NULL;
}

static struct error *take_stack(struct reading *reading, struct parse *parse, uint32_t *stack)
{
	TRY(reading_add_stack(reading, &parse->document.stacks, &parse->stack, stack));
	parse->stack.len = 0;
	return NULL;
}

static struct error *add_entry(struct reading *reading, void *base)
{
	struct parse *parse = base;
	uint32_t stack;

	TRY(take_stack(reading, parse, &stack));
	vec_push(&parse->profile.entries, stack);
	return NULL;
}

static void add_weight(struct speedscope_document *document, uint32_t stack, double weight)
{
	struct document_sum_key key = { (uint32_t)document->profiles.len, stack };
	struct document_sum *sum = table_put(&document->sums, &key, NULL);

	sum->weight += weight;
	sum->entries++;
}

static struct error *add_event(struct reading *reading, void *base)
{
	struct parse *parse = base;
	struct event event = parse->event;
	const char *type = profile_string(reading->profile, event.type);
	struct u32_vec *open = &parse->open_frames;
	uint32_t stack;

	if (!parse->profile.is_evented)
		parse->first_at = parse->last_at = event.at;
	if (event.at < parse->last_at) {
		parse->steps_back++;
		parse->longest_step_back = fmax(parse->longest_step_back, parse->last_at - event.at);
		event.at = parse->last_at;
	}
	if (open->len && event.at > parse->last_at) {
		size_t stored = reading->stored_frames;

		TRY(reading_add_stack(reading, &parse->document.stacks, open, &stack));
		TRY(reading_imply_frames(reading, reading->stored_frames - stored));
		add_weight(&parse->document, stack, event.at - parse->last_at);
	}
	parse->profile.is_evented = true;
	parse->last_at = event.at;
	parse->event = (struct event){ 0 };
	if (strcmp(type, "O") == 0 && event.frame <= UINT32_MAX)
		vec_push(open, (uint32_t)event.frame);
	else if (strcmp(type, "C") != 0)
		return error_new("an event neither opens a frame (\"O\") nor closes one (\"C\")" AGAIN);
	else if (open->len && vec_last(open) == event.frame)
		open->len--;
	else
		return error_new("an event closes frame %llu, which is not the innermost open frame" AGAIN,
				 (unsigned long long)event.frame);
	return reading_check_depth(open->len);
}

/* Clocks of different cores disagree a little, so an event may be dated before the last. It then takes the last one's
 * time. A step that is a good part of the profile is no such noise. */
static struct error *judge_steps_back(struct reading *reading, struct parse *parse)
{
	double length = parse->last_at - parse->first_at;

	if (parse->longest_step_back > length / 2)
		return error_new("its events are out of order: time steps back by %.15g in a profile of %.15g" AGAIN,
				 parse->longest_step_back, length);
	if (parse->steps_back)
		reading_warn(reading,
			     "time steps back at %zu event%s, by up to %.15g %s: each takes the time of the one before",
			     parse->steps_back, parse->steps_back == 1 ? "" : "s", parse->longest_step_back,
			     profile_string(reading->profile, parse->profile.unit));
	parse->steps_back = 0;
	parse->longest_step_back = 0;
	return NULL;
}

static struct error *add_profile(struct reading *reading, void *base)
{
	struct parse *parse = base;
	const struct u32_vec *entries = &parse->profile.entries;
	const char *type = profile_string(reading->profile, parse->profile.type);

	if (strcmp(type, "sampled") != 0 && strcmp(type, "evented") != 0)
		return error_new("a profile's \"type\" is neither \"sampled\" nor \"evented\"" AGAIN);
	if (parse->open_frames.len)
		return error_new("frame %u is opened and never closed" AGAIN, vec_last(&parse->open_frames));
	TRY(judge_steps_back(reading, parse));
	if (entries->len != parse->weights.len)
		return error_new("a profile has %zu samples but %zu weights" AGAIN, entries->len, parse->weights.len);
	for (size_t i = 0; i < entries->len; i++) {
		if (parse->weights.items[i] < 0)
			return error_new("weight %zu of the profile that ends here is negative" AGAIN, i);
		add_weight(&parse->document, entries->items[i], parse->weights.items[i]);
	}
	vec_push(&parse->document.profiles, parse->profile);
	parse->profile = (struct document_profile){ 0 };
	parse->weights.len = 0;
	return NULL;
}

static struct error *saw_row_entry(struct reading *reading, void *base)
{
	((struct parse *)base)->row.has_entry = true;
	return NULL;
}

static struct error *add_row(struct reading *reading, void *base)
{
	struct parse *parse = base;
	struct speedscope_document *document = &parse->document;

	TRY(take_stack(reading, parse, &parse->row.stack));
	parse->row.thread = (uint32_t)document->threads.len;
	parse->row.values_end = document->values.len;
	parse->row.levels_end = document->interpreted_levels.len;
	vec_push(&document->rows, parse->row);
	parse->row = (struct document_row){ 0 };
	return NULL;
}

static struct error *add_tick(struct reading *reading, void *base)
{
	struct parse *parse = base;
	const double *tick = parse->tick.items;

	if (parse->tick.len < 3 || tick[0] < 0 || tick[0] >= 0x1p63 || tick[1] < 0 || tick[2] < 0)
		return error_new("an item of \"timeline\" is not a time, a position and a weight" AGAIN);
	vec_push(&parse->document.ticks, { (uint32_t)parse->document.threads.len, tick[0], tick[1], tick[2] });
	parse->tick.len = 0;
	return NULL;
}

static struct error *add_thread(struct reading *reading, void *base)
{
	struct parse *parse = base;

	vec_push(&parse->document.threads, info_take_thread(&parse->thread));
	return NULL;
}

static const struct json_rule event_rules[] = {
	{ "type", JSON_STRING, AT(event.type) },
	{ "at", JSON_NUMBER, AT(event.at) },
	{ "frame", JSON_UINT64, AT(event.frame) },
	{ 0 },
};

static const struct json_rule entry_rule = { NULL, JSON_INDICES, AT(stack), .after = add_entry };

static const struct json_rule profile_rules[] = {
	{ "type", JSON_STRING, AT(profile.type) },
	{ "name", JSON_STRING, AT(profile.name) },
	{ "unit", JSON_STRING, AT(profile.unit) },
	{ "samples", JSON_ARRAY, 0, &entry_rule },
	{ "weights", JSON_NUMBERS, AT(weights) },
	{ "events", JSON_ARRAY, 0, JSON_EACH(0, event_rules, add_event) },
	{ 0 },
};

static const struct json_rule frame_rules[] = {
	{ NULL, JSON_INCLUDE, AT(frame), info_frame_rules },
	{ NULL, JSON_INCLUDE, AT(document.addresses), address_frame_rules },
	{ 0 },
};

static const struct json_rule shared_rules[] = {
	{ "frames", JSON_ARRAY, 0, JSON_EACH(0, frame_rules, add_frame) },
	{ 0 },
};

static const struct json_rule row_rules[] = {
	{ "entry", JSON_UINT64, AT(row.entry), .after = saw_row_entry },
	{ "values", JSON_NUMBERS, AT(document.values) },
	{ "stack", JSON_INDICES, AT(stack) },
	{ "interpreted", JSON_INDICES, AT(document.interpreted_levels) },
	{ 0 },
};

static const struct json_rule tick_rule = { NULL, JSON_NUMBERS, AT(tick), .after = add_tick };

static const struct json_rule thread_rules[] = {
	{ NULL, JSON_INCLUDE, AT(thread), info_thread_rules },
	{ "stacks", JSON_ARRAY, 0, JSON_EACH(0, row_rules, add_row) },
	{ "timeline", JSON_ARRAY, 0, &tick_rule },
	{ 0 },
};

static const struct json_rule extension_rules[] = {
	{ NULL, JSON_INCLUDE, AT(document.info), info_rules },
	{ "threads", JSON_ARRAY, 0, JSON_EACH(0, thread_rules, add_thread) },
	{ "addresses", JSON_OBJECT, AT(document.addresses), address_rules, .is_address = true },
	{ 0 },
};

static const struct json_rule document_rules[] = {
	{ "name", JSON_STRING, AT(document.name) },
	{ "shared", JSON_OBJECT, 0, shared_rules },
	{ "profiles", JSON_ARRAY, 0, JSON_EACH(0, profile_rules, add_profile) },
	{ "flametap", JSON_OBJECT, 0, extension_rules },
	{ 0 },
};

struct error *speedscope_document_read(struct reading *reading, struct speedscope_document *document)
{
	struct parse parse = { .document.sums = TABLE(struct document_sum_key, struct document_sum) };
	struct error *error = json_read_source(reading, document_rules, &parse);

	*document = parse.document;
	vec_free(&parse.profile.entries);
	vec_free(&parse.stack);
	vec_free(&parse.weights);
	vec_free(&parse.open_frames);
	vec_free(&parse.tick);
	return error;
}

void speedscope_document_deinit(struct speedscope_document *document)
{
	vec_each (profile, &document->profiles)
		vec_free(&profile->entries);
	vec_free(&document->profiles);
	vec_free(&document->frames);
	interner_deinit(&document->stacks);
	table_deinit(&document->sums);
	info_fields_deinit(&document->info);
	vec_free(&document->threads);
	vec_free(&document->rows);
	vec_free(&document->values);
	vec_free(&document->interpreted_levels);
	vec_free(&document->ticks);
	address_fields_deinit(&document->addresses);
}
