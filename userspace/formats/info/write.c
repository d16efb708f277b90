#include "formats/info/info.h"

static void write_text(struct json *json, const struct profile *profile, const char *key, string_id text)
{
	json_string_if_any(json, key, profile_string(profile, text));
}

const char *info_unit_name(const struct profile *profile, const struct metric *metric)
{
	static const char *const names[] = { "count", "nanoseconds", "bytes" };

	return metric->unit == UNIT_OTHER ? profile_string(profile, metric->other_unit) : names[metric->unit];
}

/* `line` is what other programs show. A `start_line` beside it says that it is the executing line. */
void info_write_frame(struct json *json, const struct profile *profile, const struct frame *frame)
{
	json_string(json, "name", profile_string(profile, frame->name));
	write_text(json, profile, "file", frame->file);
	json_number_if_any(json, "line", frame->line ? frame->line : frame->start_line);
	if (frame->line)
		json_uint(json, "start_line", frame->start_line);
	json_number_if_any(json, "col", frame->start_column);
	write_text(json, profile, "module", frame->module);
	write_text(json, profile, "build_id", frame->build_id);
	json_string(json, "kind", frame_kind_name(frame->kind));
	if (frame->inlined)
		json_bool(json, "inlined", true);
}

void info_write_thread(struct json *json, const struct profile *profile, const struct thread *thread)
{
	json_number_if_any(json, "pid", thread->pid);
	json_number_if_any(json, "tid", thread->tid);
	write_text(json, profile, "process", thread->process);
	write_text(json, profile, "name", thread->name);
	write_text(json, profile, "label", thread->label);
	write_text(json, profile, "cgroup", thread->cgroup);
	write_text(json, profile, "container", thread->container);
	write_text(json, profile, "unit", thread->unit);
	write_text(json, profile, "namespace", thread->pod_namespace);
	write_text(json, profile, "pod", thread->pod);
	write_text(json, profile, "container_name", thread->pod_container);
}

static void write_tallies(struct json *json, const struct profile *profile, const char *key,
			  const struct tally_vec *tallies)
{
	json_open(json, key, '[');
	vec_each (tally, tallies) {
		json_open(json, NULL, '{');
		write_text(json, profile, "cause", tally->cause);
		write_text(json, profile, "module", tally->module);
		json_number(json, "count", tally->count);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_texts(struct json *json, const struct profile *profile, const char *key, const struct u32_vec *texts)
{
	if (!texts->len)
		return;
	json_open(json, key, '[');
	vec_each (text, texts)
		json_string(json, NULL, profile_string(profile, *text));
	json_close(json, ']');
}

static void write_metrics(struct json *json, const struct profile *profile)
{
	json_open(json, "metrics", '[');
	vec_each (metric, &profile->metrics) {
		json_open(json, NULL, '{');
		json_string(json, "name", profile_string(profile, metric->name));
		json_string(json, "unit", info_unit_name(profile, metric));
		json_close(json, '}');
	}
	json_close(json, ']');
	write_text(json, profile, "default_metric", profile->info.default_metric);
}

static void write_distribution(struct json *json, const struct profile *profile, const struct distribution *values)
{
	size_t used = DISTRIBUTION_BUCKETS;

	json_open(json, NULL, '{');
	json_open(json, "frame", '{');
	info_write_frame(json, profile, profile_frame(profile, values->frame));
	json_close(json, '}');
	json_uint(json, "argument", values->argument);
	json_number(json, "count", values->count);
	json_number(json, "sum", values->sum);
	json_number(json, "sum_of_squares", values->sum_of_squares);
	while (used && values->buckets[used - 1] == 0)
		used--;
	json_open(json, "buckets", '[');
	for (size_t i = 0; i < used; i++)
		json_number(json, NULL, values->buckets[i]);
	json_close(json, ']');
	json_close(json, '}');
}

void info_write(struct json *json, const struct profile *profile)
{
	const struct profile_info *info = &profile->info;

	json_uint(json, "version", INFO_VERSION);
	write_text(json, profile, "target", info->target);
	write_text(json, profile, "mode", info->mode);
	write_text(json, profile, "event", info->event);
	write_text(json, profile, "host", info->host);
	write_text(json, profile, "kernel", info->kernel);
	if (info->start_time)
		json_uint(json, "start_time", info->start_time);
	if (info->duration)
		json_uint(json, "duration", info->duration);
	json_number_if_any(json, "period", info->period);
	json_number_if_any(json, "frequency", info->frequency);
	json_number_if_any(json, "taken", info->taken);
	write_tallies(json, profile, "lost", &info->lost);
	json_number_if_any(json, "user_stacks", info->user_stacks);
	json_number_if_any(json, "copied", info->copied);
	write_tallies(json, profile, "incomplete", &info->incomplete);
	json_number_if_any(json, "naming", info->naming);
	write_texts(json, profile, "lower_bounds", &info->lower_bounds);
	write_texts(json, profile, "notes", &info->notes);
	write_metrics(json, profile);
	if (!profile->distributions.len)
		return;
	json_open(json, "distributions", '[');
	vec_each (distribution, &profile->distributions)
		write_distribution(json, profile, distribution);
	json_close(json, ']');
}

struct byte_vec info_as_bytes(const struct profile *profile)
{
	struct byte_vec bytes = { 0 };
	struct json json = { output_to_memory(&bytes, 0) };

	json_open(&json, NULL, '{');
	info_write(&json, profile);
	json_close(&json, '}');
	error_destroy(output_finish(json.out));
	return bytes;
}
