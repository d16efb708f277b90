#include "tests/unit/profile_files.h"

#include "profile/metrics.h"

#include <inttypes.h>

static void keep_warning(const void *context, const char *message)
{
	struct outcome *outcome = (struct outcome *)context;
	size_t used = strlen(outcome->warnings);

	snprintf(outcome->warnings + used, sizeof(outcome->warnings) - used, "%s\n", message);
}

struct outcome outcome_of_bytes(const void *bytes, size_t size, const char *metric)
{
	struct outcome outcome = { 0 };
	FILE *file = mem_check(fmemopen((void *)bytes, size, "r"));
	struct error *error =
		read_profile(file, &(struct read_request){ metric, keep_warning, &outcome, true }, &outcome.profile);

	snprintf(outcome.error, sizeof(outcome.error), "%s", error ? error->message : "");
	error_destroy(error);
	fclose(file);
	return outcome;
}

void outcome_deinit(struct outcome *outcome)
{
	profile_destroy(outcome->profile);
}

static struct byte_vec finish(struct output *out, struct byte_vec *bytes)
{
	error_destroy(output_finish(out));
	vec_push(bytes, '\0');
	bytes->len--;
	return *bytes;
}

struct byte_vec bytes_of_profile(const struct profile *profile, profile_writer *write, struct write_options options,
				 unsigned output_flags)
{
	struct byte_vec bytes = { 0 };
	struct output *out = output_to_memory(&bytes, output_flags);

	write(profile, &options, out);
	return finish(out, &bytes);
}

#define TEXT(id) profile_string(profile, id)

static void spell_frame(struct output *out, const struct profile *profile, uint32_t number)
{
	const struct frame *frame = profile_frame(profile, number);

	output_printf(out, " <%s|%s|%s|%s|%u|%u|%s|%u>", TEXT(frame->name), TEXT(frame->module), TEXT(frame->build_id),
		      TEXT(frame->file), frame->start_line, frame->line, frame_kind_name(frame->kind), frame->inlined);
	if (frame->start_column)
		output_printf(out, ":%u", frame->start_column);
	if (frame->mapping) {
		const struct profile_mapping *mapping = profile_mapping(profile, frame->mapping);

		output_printf(out, "@%" PRIx64 "/%" PRIx64 "-%" PRIx64 "+%" PRIx64, frame->address, mapping->start,
			      mapping->limit, mapping->offset);
	}
}

static char *spell_sample(const struct profile *profile, uint32_t number, bool with_timeline)
{
	const struct thread *thread = profile_thread(profile, profile_sample(profile, number)->thread);
	struct stack stack = profile_stack(profile, profile_sample(profile, number)->stack);
	struct byte_vec text = { 0 };
	struct output *out = output_to_memory(&text, 0);

	output_printf(out, "%u|%u|%s|%s|%s|%s|%s|%s", thread->pid, thread->tid, TEXT(thread->process),
		      TEXT(thread->name), TEXT(thread->label), TEXT(thread->cgroup), TEXT(thread->container),
		      TEXT(thread->unit));
	if (thread->pod_namespace || thread->pod || thread->pod_container)
		output_printf(out, "|%s|%s|%s", TEXT(thread->pod_namespace), TEXT(thread->pod),
			      TEXT(thread->pod_container));
	for (size_t level = 0; level < stack.depth; level++)
		spell_frame(out, profile, stack.frames[level]);
	for (int metric = 0; metric < (int)profile->metrics.len; metric++)
		output_printf(out, " %.17g", profile_value(profile, number, metric));
	vec_each (tick, &profile->timeline) {
		if (with_timeline && tick->sample == number)
			output_printf(out, " @%llu:%.17g", (unsigned long long)tick->at, tick->weight);
	}
	return finish(out, &text).items;
}

static void spell_info(struct output *out, const struct profile *profile)
{
	const struct profile_info *info = &profile->info;

	output_printf(out, "%s|%s|%s|%s|%s|%s|%llu|%llu|%.17g|%.17g|%g|%g|%g\n", TEXT(info->target), TEXT(info->mode),
		      TEXT(info->event), TEXT(info->host), TEXT(info->kernel), TEXT(info->default_metric),
		      (unsigned long long)info->start_time, (unsigned long long)info->duration, info->period,
		      info->frequency, info->taken, info->user_stacks, info->copied);
	vec_each (tally, &info->lost)
		output_printf(out, "lost %s %g\n", TEXT(tally->cause), tally->count);
	vec_each (tally, &info->incomplete)
		output_printf(out, "incomplete %s %s %g\n", TEXT(tally->cause), TEXT(tally->module), tally->count);
	vec_each (name, &info->lower_bounds)
		output_printf(out, "lower bound %s\n", TEXT(*name));
	vec_each (note, &info->notes)
		output_printf(out, "note %s\n", TEXT(*note));
	for (int metric = 0; metric < (int)profile->metrics.len; metric++)
		output_printf(out, "metric %s %s\n", metric_name(profile, metric), metric_unit_name(profile, metric));
	vec_each (values, &profile->distributions) {
		output_printf(out, "argument %u %g %g %g", values->argument, values->count, values->sum,
			      values->sum_of_squares);
		spell_frame(out, profile, values->frame);
		for (int i = 0; i < DISTRIBUTION_BUCKETS; i++) {
			if (values->buckets[i] != 0)
				output_printf(out, " %d:%g", i, values->buckets[i]);
		}
		output_char(out, '\n');
	}
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char *spell_profile(const struct profile *profile, bool with_timeline)
{
	AUTO_VEC struct VEC(char *) lines = { 0 };
	struct byte_vec text = { 0 };
	struct output *out = output_to_memory(&text, 0);

	spell_info(out, profile);
	for (uint32_t i = 0; i < profile->samples.len; i++)
		vec_push(&lines, spell_sample(profile, i, with_timeline));
	vec_sort(&lines, by_text);
	vec_each (line, &lines) {
		output_printf(out, "%s\n", *line);
		free(*line);
	}
	return finish(out, &text).items;
}
