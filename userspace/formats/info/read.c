#include "formats/info/read.h"

#include "formats/info/info.h"

#include <math.h>

#define FRAME(field) offsetof(struct frame_fields, field)
#define THREAD(field) offsetof(struct thread_fields, field)
#define INFO(field) offsetof(struct info_fields, field)

static struct error *saw_start_line(struct reading *reading, void *base)
{
	((struct frame_fields *)base)->has_start_line = true;
	return NULL;
}

static struct error *saw_column(struct reading *reading, void *base)
{
	((struct frame_fields *)base)->has_column = true;
	return NULL;
}

const struct json_rule info_frame_rules[] = {
	{ "name", JSON_STRING, FRAME(name) },
	{ "file", JSON_STRING, FRAME(file) },
	{ "line", JSON_NUMBER, FRAME(line) },
	{ "col", JSON_NUMBER, FRAME(column), .after = saw_column },
	{ "start_line", JSON_NUMBER, FRAME(start_line), .after = saw_start_line },
	{ "module", JSON_STRING, FRAME(module) },
	{ "build_id", JSON_STRING, FRAME(build_id) },
	{ "kind", JSON_STRING, FRAME(kind) },
	{ "inlined", JSON_BOOL, FRAME(inlined) },
	{ 0 },
};

struct frame info_take_frame(const struct profile *profile, struct frame_fields *fields)
{
	struct frame frame = {
		.name = fields->name,
		.module = fields->module,
		.build_id = fields->build_id,
		.file = fields->file,
		.line = json_to_u32(fields->line),
		.start_line = json_to_u32(fields->start_line),
		.inlined = fields->inlined,
		.start_column = json_to_u32(fields->column),
	};

	/* Ours, which have a kind, and V8's, which have a column, give the declaration. py-spy's give the executing
	 * line. */
	if (!fields->has_start_line && (fields->kind || fields->has_column)) {
		frame.start_line = frame.line;
		frame.line = 0;
	}
	frame.kind = reading_guess_kind(profile, &frame);
	for (int kind = 0; kind < FRAME_KIND_COUNT; kind++) {
		if (strcmp(profile_string(profile, fields->kind), frame_kind_name(kind)) == 0)
			frame.kind = kind;
	}
	*fields = (struct frame_fields){ 0 };
	return frame;
}

const struct json_rule info_thread_rules[] = {
	{ "pid", JSON_NUMBER, THREAD(pid) },
	{ "tid", JSON_NUMBER, THREAD(tid) },
	{ "process", JSON_STRING, THREAD(thread.process) },
	{ "name", JSON_STRING, THREAD(thread.name) },
	{ "label", JSON_STRING, THREAD(thread.label) },
	{ "cgroup", JSON_STRING, THREAD(thread.cgroup) },
	{ "container", JSON_STRING, THREAD(thread.container) },
	{ "unit", JSON_STRING, THREAD(thread.unit) },
	{ "namespace", JSON_STRING, THREAD(thread.pod_namespace) },
	{ "pod", JSON_STRING, THREAD(thread.pod) },
	{ "container_name", JSON_STRING, THREAD(thread.pod_container) },
	{ 0 },
};

struct thread info_take_thread(struct thread_fields *fields)
{
	struct thread thread = fields->thread;

	thread.pid = json_to_u32(fields->pid);
	thread.tid = json_to_u32(fields->tid);
	*fields = (struct thread_fields){ 0 };
	return thread;
}

static struct error *check_version(struct reading *reading, void *base)
{
	double version = ((struct info_fields *)base)->version;

	if (version > INFO_VERSION)
		return error_new("its format has version %g, and this flametap reads up to %d: use a newer flametap",
				 version, INFO_VERSION);
	return NULL;
}

/* Merging compares each item of these lists with the others. */
static struct error *check_length(size_t length)
{
	if (length > LIMIT_LIST_ITEMS)
		return error_new("a list of facts is longer than the limit of %u: export the profile again",
				 LIMIT_LIST_ITEMS);
	return NULL;
}

static struct error *add_tally(struct info_fields *fields, struct tally_vec *tallies)
{
	vec_push(tallies, fields->tally);
	fields->tally = (struct tally){ 0 };
	return check_length(tallies->len);
}

static struct error *add_lost(struct reading *reading, void *base)
{
	return add_tally(base, &((struct info_fields *)base)->info.lost);
}

static struct error *add_incomplete(struct reading *reading, void *base)
{
	return add_tally(base, &((struct info_fields *)base)->info.incomplete);
}

static struct error *add_lower_bound(struct reading *reading, void *base)
{
	struct info_fields *fields = base;

	vec_push(&fields->info.lower_bounds, fields->text);
	return check_length(fields->info.lower_bounds.len);
}

static struct error *add_note(struct reading *reading, void *base)
{
	struct info_fields *fields = base;

	vec_push(&fields->info.notes, fields->text);
	return check_length(fields->info.notes.len);
}

static struct error *add_metric(struct reading *reading, void *base)
{
	struct info_fields *fields = base;
	struct metric metric = fields->metric;
	double scale;

	TRY(reading_check_metrics(fields->metrics.len + 1));
	vec_each (known, &fields->metrics) {
		if (known->name == metric.name)
			return error_new("two metrics have one name: export the profile again");
	}
	metric.unit = reading_parse_unit(profile_string(reading->profile, metric.other_unit), &scale);
	if (scale != 1)
		metric.unit = UNIT_OTHER;
	if (metric.unit != UNIT_OTHER)
		metric.other_unit = 0;
	vec_push(&fields->metrics, metric);
	fields->metric = (struct metric){ 0 };
	return NULL;
}

static struct error *add_distribution(struct reading *reading, void *base)
{
	struct info_fields *fields = base;
	struct frame frame = info_take_frame(reading->profile, &fields->frame);

	fields->distribution.frame = profile_add_frame(reading->profile, &frame);
	fields->distribution.argument = json_to_u32(fields->argument);
	for (size_t i = 0; i < fields->buckets.len && i < DISTRIBUTION_BUCKETS; i++)
		fields->distribution.buckets[i] = fmax(fields->buckets.items[i], 0);
	vec_push(&fields->distributions, fields->distribution);
	fields->distribution = (struct distribution){ 0 };
	fields->buckets.len = 0;
	return check_length(fields->distributions.len);
}

static const struct json_rule tally_rules[] = {
	{ "cause", JSON_STRING, INFO(tally.cause) },
	{ "module", JSON_STRING, INFO(tally.module) },
	{ "count", JSON_NUMBER, INFO(tally.count) },
	{ 0 },
};

static const struct json_rule metric_rules[] = {
	{ "name", JSON_STRING, INFO(metric.name) },
	{ "unit", JSON_STRING, INFO(metric.other_unit) },
	{ 0 },
};

static const struct json_rule distribution_rules[] = {
	{ "frame", JSON_OBJECT, INFO(frame), info_frame_rules },
	{ "argument", JSON_NUMBER, INFO(argument) },
	{ "count", JSON_NUMBER, INFO(distribution.count) },
	{ "sum", JSON_NUMBER, INFO(distribution.sum) },
	{ "sum_of_squares", JSON_NUMBER, INFO(distribution.sum_of_squares) },
	{ "buckets", JSON_NUMBERS, INFO(buckets) },
	{ 0 },
};

static const struct json_rule lower_bound_rule = { NULL, JSON_STRING, INFO(text), .after = add_lower_bound };
static const struct json_rule note_rule = { NULL, JSON_STRING, INFO(text), .after = add_note };

const struct json_rule info_rules[] = {
	{ "version", JSON_NUMBER, INFO(version), .after = check_version },
	{ "target", JSON_STRING, INFO(info.target) },
	{ "mode", JSON_STRING, INFO(info.mode) },
	{ "event", JSON_STRING, INFO(info.event) },
	{ "host", JSON_STRING, INFO(info.host) },
	{ "kernel", JSON_STRING, INFO(info.kernel) },
	{ "start_time", JSON_UINT64, INFO(info.start_time) },
	{ "duration", JSON_UINT64, INFO(info.duration) },
	{ "period", JSON_NUMBER, INFO(info.period) },
	{ "frequency", JSON_NUMBER, INFO(info.frequency) },
	{ "taken", JSON_NUMBER, INFO(info.taken) },
	{ "lost", JSON_ARRAY, 0, JSON_EACH(0, tally_rules, add_lost) },
	{ "user_stacks", JSON_NUMBER, INFO(info.user_stacks) },
	{ "copied", JSON_NUMBER, INFO(info.copied) },
	{ "incomplete", JSON_ARRAY, 0, JSON_EACH(0, tally_rules, add_incomplete) },
	{ "naming", JSON_NUMBER, INFO(naming) },
	{ "lower_bounds", JSON_ARRAY, 0, &lower_bound_rule },
	{ "notes", JSON_ARRAY, 0, &note_rule },
	{ "metrics", JSON_ARRAY, 0, JSON_EACH(0, metric_rules, add_metric) },
	{ "default_metric", JSON_STRING, INFO(info.default_metric) },
	{ "distributions", JSON_ARRAY, 0, JSON_EACH(0, distribution_rules, add_distribution) },
	{ 0 },
};

size_t info_weighing_metric(const struct profile *profile, const struct info_fields *info)
{
	size_t chosen = 0;

	for (size_t i = 0; i < info->metrics.len; i++) {
		if (info->metrics.items[i].name == info->info.default_metric)
			return i;
		if (strcmp(profile_string(profile, info->metrics.items[i].name), METRIC_TIME) == 0)
			chosen = i;
	}
	return chosen;
}

void info_take(struct profile *profile, struct info_fields *fields)
{
	vec_append(&profile->metrics, fields->metrics.items, fields->metrics.len);
	vec_append(&profile->distributions, fields->distributions.items, fields->distributions.len);
	profile->info = fields->info;
	profile->info.naming = json_to_u32(fields->naming);
	fields->info = (struct profile_info){ 0 };
	info_fields_deinit(fields);
}

struct error *info_read_bytes(struct reading *reading, struct text_span json, bool *is_ours)
{
	CLEANUP(info_fields_deinit) struct info_fields info = { 0 };

	/* Another program may have a field with the number of ours. */
	if (*is_ours || !span_starts_with(json, "{\"version\":"))
		return NULL;
	TRY(json_read_bytes(reading, json, info_rules, &info));
	info_take(reading->profile, &info);
	*is_ours = true;
	return NULL;
}

void info_fields_deinit(struct info_fields *fields)
{
	vec_free(&fields->info.lost);
	vec_free(&fields->info.incomplete);
	vec_free(&fields->info.lower_bounds);
	vec_free(&fields->info.notes);
	vec_free(&fields->metrics);
	vec_free(&fields->distributions);
	vec_free(&fields->buckets);
	*fields = (struct info_fields){ 0 };
}
