#include "profile/translation.h"

struct translation translation_init(struct profile *to, const struct profile *from)
{
	return (struct translation){
		.to = to,
		.from = from,
		.strings = mem_array(interner_count(&from->strings), sizeof(uint32_t)),
		.frames = mem_array(from->frames.len, sizeof(uint32_t)),
		.metrics = mem_array(from->metrics.len, sizeof(int)),
	};
}

void translation_deinit(struct translation *translation)
{
	free(translation->strings);
	free(translation->frames);
	free(translation->metrics);
	vec_free(&translation->scratch);
}

string_id translate_string(struct translation *translation, string_id id)
{
	if (!translation->strings[id])
		translation->strings[id] =
			profile_add_string(translation->to, profile_string(translation->from, id)) + 1;
	return translation->strings[id] - 1;
}

uint32_t translate_frame(struct translation *translation, uint32_t frame)
{
	if (!translation->frames[frame]) {
		struct frame copy = *profile_frame(translation->from, frame);

		copy.name = translate_string(translation, copy.name);
		copy.module = translate_string(translation, copy.module);
		copy.build_id = translate_string(translation, copy.build_id);
		copy.file = translate_string(translation, copy.file);
		if (translation->drops_addresses)
			copy.address = copy.mapping = 0;
		if (copy.mapping > MAPPING_OWN)
			copy.mapping =
				profile_add_mapping(translation->to, profile_mapping(translation->from, copy.mapping));
		translation->frames[frame] = profile_add_frame(translation->to, &copy) + 1;
	}
	return translation->frames[frame] - 1;
}

uint32_t translate_stack(struct translation *translation, struct stack stack)
{
	vec_reserve(&translation->scratch, stack.depth);
	for (size_t i = 0; i < stack.depth; i++)
		translation->scratch.items[i] = translate_frame(translation, stack.frames[i]);
	return profile_add_stack(translation->to, translation->scratch.items, stack.depth);
}

uint32_t translate_thread(struct translation *translation, struct thread thread)
{
	string_id *strings[] = { &thread.process,	&thread.name,	   &thread.label,
				 &thread.cgroup,	&thread.container, &thread.unit,
				 &thread.pod_namespace, &thread.pod,	   &thread.pod_container };

	for (size_t i = 0; i < ARRAY_LEN(strings); i++)
		*strings[i] = translate_string(translation, *strings[i]);
	return profile_add_thread(translation->to, &thread);
}

void translate_metrics(struct translation *translation)
{
	for (size_t i = 0; i < translation->from->metrics.len; i++) {
		const struct metric *metric = &translation->from->metrics.items[i];
		int to = profile_add_metric(translation->to, profile_string(translation->from, metric->name),
					    metric->unit);

		translation->to->metrics.items[to].other_unit = translate_string(translation, metric->other_unit);
		translation->metrics[i] = to;
	}
}

void translate_values(struct translation *translation, uint32_t to_sample, uint32_t from_sample)
{
	for (size_t i = 0; i < translation->from->metrics.len; i++) {
		double value = profile_value(translation->from, from_sample, (int)i);

		if (value != 0)
			profile_add_value(translation->to, to_sample, translation->metrics[i], value);
	}
}

void translate_samples(struct translation *translation, uint32_t *samples)
{
	const struct profile *from = translation->from;
	AUTO_FREE uint32_t *threads = mem_array(from->threads.len, sizeof(*threads));
	AUTO_FREE uint32_t *stacks = mem_array(interner_count(&from->stacks), sizeof(*stacks));

	for (uint32_t thread = 0; thread < from->threads.len; thread++)
		threads[thread] = translate_thread(translation, *profile_thread(from, thread));
	for (uint32_t i = 0; i < from->samples.len; i++) {
		const struct sample *sample = profile_sample(from, i);

		if (!stacks[sample->stack])
			stacks[sample->stack] = translate_stack(translation, profile_stack(from, sample->stack));
		samples[i] = profile_add_sample(translation->to, threads[sample->thread], stacks[sample->stack]);
		translate_values(translation, samples[i], i);
	}
}

void translate_description(struct translation *translation)
{
	struct profile_info *to = &translation->to->info;
	const struct profile_info *from = &translation->from->info;

	to->target = translate_string(translation, from->target);
	to->mode = translate_string(translation, from->mode);
	to->event = translate_string(translation, from->event);
	to->host = translate_string(translation, from->host);
	to->kernel = translate_string(translation, from->kernel);
	to->default_metric = translate_string(translation, from->default_metric);
	to->start_time = from->start_time;
	to->duration = from->duration;
	to->period = from->period;
	to->frequency = from->frequency;
}

static void translate_tallies(struct translation *translation, struct tally_vec *to, const struct tally_vec *from)
{
	vec_each (tally, from) {
		string_id cause = translate_string(translation, tally->cause);

		profile_add_tally(to, cause, translate_string(translation, tally->module), tally->count);
	}
}

void translate_accounts(struct translation *translation)
{
	struct profile_info *to = &translation->to->info;
	const struct profile_info *from = &translation->from->info;

	to->taken += from->taken;
	to->user_stacks += from->user_stacks;
	to->copied += from->copied;
	to->naming |= from->naming;
	translate_tallies(translation, &to->lost, &from->lost);
	translate_tallies(translation, &to->incomplete, &from->incomplete);
	vec_each (name, &from->lower_bounds)
		profile_add_once(translation->to, &to->lower_bounds, profile_string(translation->from, *name));
	vec_each (note, &from->notes)
		profile_add_once(translation->to, &to->notes, profile_string(translation->from, *note));
}

void translate_distribution(struct translation *translation, const struct distribution *distribution)
{
	struct distribution *to = profile_add_distribution(
		translation->to, translate_frame(translation, distribution->frame), distribution->argument);

	to->count += distribution->count;
	to->sum += distribution->sum;
	to->sum_of_squares += distribution->sum_of_squares;
	for (size_t i = 0; i < DISTRIBUTION_BUCKETS; i++)
		to->buckets[i] += distribution->buckets[i];
}
