/* speedscope's JSON: one sampled profile for each thread. The "flametap" key holds what is needed to read it whole. */
#include "base/clock.h"
#include "base/version.h"
#include "formats/format.h"
#include "formats/info/info.h"
#include "formats/speedscope/addresses.h"
#include "profile/addresses.h"

struct writing {
	const struct profile *profile;
	struct speedscope_plan plan;
	struct address_writer *addresses; /* NULL if there are none */
	struct json json;
	const char *unit;
	double divisor;
};

static struct stack stack_of(const struct writing *writing, uint32_t sample)
{
	return profile_stack(writing->profile, profile_sample(writing->profile, sample)->stack);
}

static void write_stack(struct writing *writing, const char *key, struct stack stack)
{
	json_open(&writing->json, key, '[');
	for (size_t level = 0; level < stack.depth; level++)
		json_uint(&writing->json, NULL, writing->plan.frame_positions.items[stack.frames[level]]);
	json_close(&writing->json, ']');
}

static void write_profile(struct writing *writing, const char *name, const struct planned_thread *thread)
{
	struct json *json = &writing->json;

	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "type", "sampled");
	json_string(json, "name", name);
	json_string(json, "unit", writing->unit);
	json_uint(json, "startValue", 0);
	json_number(json, "endValue", thread->weight / writing->divisor);
	json_open(json, "samples", '[');
	vec_each (run, &thread->runs) {
		for (uint32_t i = 0; i < run->repeats; i++)
			write_stack(writing, NULL, stack_of(writing, run->sample));
	}
	json_close(json, ']');
	json_open(json, "weights", '[');
	vec_each (run, &thread->runs) {
		for (uint32_t i = 0; i < run->repeats; i++)
			json_number(json, NULL, run->weight / writing->divisor);
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_profiles(struct writing *writing)
{
	json_open(&writing->json, "profiles", '[');
	vec_each (thread, &writing->plan.threads) {
		AUTO_FREE char *title = profile_thread_title(writing->profile, thread->thread);

		write_profile(writing, title, thread);
	}
	/* speedscope cannot open a file with no profile. */
	if (!writing->plan.threads.len)
		write_profile(writing, "No samples", &(struct planned_thread){ 0 });
	json_close(&writing->json, ']');
}

static void write_frames(struct writing *writing)
{
	struct json *json = &writing->json;

	json_open(json, "shared", '{');
	json_open(json, "frames", '[');
	vec_each (frame, &writing->plan.frames) {
		json_break(json);
		json_open(json, NULL, '{');
		info_write_frame(json, writing->profile, profile_frame(writing->profile, *frame));
		if (writing->addresses)
			address_writer_frame(writing->addresses, json, (uint32_t)(frame - writing->plan.frames.items));
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

/* The levels at which a frame that is listed as compiled was interpreted. */
static void write_tiers(struct writing *writing, struct stack stack)
{
	const struct speedscope_plan *plan = &writing->plan;
	bool any = false;

	for (size_t level = 0; level < stack.depth; level++) {
		if (plan->frames.items[plan->frame_positions.items[stack.frames[level]]] == stack.frames[level])
			continue;
		if (!any)
			json_open(&writing->json, "interpreted", '[');
		any = true;
		json_uint(&writing->json, NULL, level);
	}
	if (any)
		json_close(&writing->json, ']');
}

static void write_row(struct writing *writing, uint32_t sample)
{
	struct json *json = &writing->json;
	uint32_t entry = writing->plan.samples.items[sample].entry;

	json_open(json, NULL, '{');
	if (entry == PLAN_NONE)
		write_stack(writing, "stack", stack_of(writing, sample));
	else
		json_uint(json, "entry", entry);
	write_tiers(writing, stack_of(writing, sample));
	json_open(json, "values", '[');
	for (int metric = 0; metric < (int)writing->profile->metrics.len; metric++)
		json_number(json, NULL, profile_value(writing->profile, sample, metric));
	json_close(json, ']');
	json_close(json, '}');
}

static void write_timeline(struct writing *writing, const struct planned_thread *thread)
{
	struct json *json = &writing->json;

	json_open(json, "timeline", '[');
	vec_each (position, &thread->ticks) {
		const struct tick *tick = &writing->profile->timeline.items[*position];

		json_open(json, NULL, '[');
		json_uint(json, NULL, tick->at);
		json_uint(json, NULL, writing->plan.samples.items[tick->sample].row);
		json_number(json, NULL, tick->weight);
		json_close(json, ']');
	}
	json_close(json, ']');
}

static void write_extension(struct writing *writing)
{
	struct json *json = &writing->json;

	json_open(json, "flametap", '{');
	info_write(json, writing->profile);
	json_open(json, "threads", '[');
	vec_each (thread, &writing->plan.threads) {
		json_break(json);
		json_open(json, NULL, '{');
		info_write_thread(json, writing->profile, profile_thread(writing->profile, thread->thread));
		json_open(json, "stacks", '[');
		vec_each (sample, &thread->samples)
			write_row(writing, *sample);
		json_close(json, ']');
		if (thread->ticks.len)
			write_timeline(writing, thread);
		json_close(json, '}');
	}
	json_close(json, ']');
	if (writing->addresses)
		address_writer_parts(writing->addresses, json);
	json_close(json, '}');
}

void speedscope_write(const struct profile *located, const struct write_options *options, struct output *out)
{
	static const char *const units[] = { "none", "seconds", "bytes", "none" };
	AUTO_FREE uint32_t *samples = mem_array(located->samples.len, sizeof(*samples));
	AUTO(profile) merged = profile_has_addresses(located) ? profile_without_addresses(located, samples) : NULL;
	const struct profile *profile = merged ? merged : located;
	int metric = profile_default_metric(profile);
	enum unit unit = metric < 0 ? UNIT_NANOSECONDS : profile->metrics.items[metric].unit;
	struct writing writing = {
		.profile = profile,
		.json = { out },
		.unit = units[unit],
		.divisor = unit == UNIT_NANOSECONDS ? NS_PER_S : 1,
	};
	struct json *json = &writing.json;

	speedscope_plan_init(&writing.plan, profile, options->compact);
	if (merged)
		writing.addresses = address_writer_create(located, merged, samples, &writing.plan);
	json_open(json, NULL, '{');
	json_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_string(json, "exporter", "flametap@" FLAMETAP_VERSION);
	json_string_if_any(json, "name",
			   options->flame.title ? options->flame.title : profile_string(profile, profile->info.target));
	json_uint(json, "activeProfileIndex", 0);
	json_break(json);
	write_frames(&writing);
	json_break(json);
	write_profiles(&writing);
	json_break(json);
	write_extension(&writing);
	json_close(json, '}');
	output_char(out, '\n');
	address_writer_destroy(writing.addresses);
	speedscope_plan_deinit(&writing.plan);
}
