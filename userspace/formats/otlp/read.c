/* OpenTelemetry's profiles signal: one message, or a row of them as the Collector's file exporter writes it. */
#include "formats/info/read.h"
#include "formats/otlp/conventions.h"
#include "formats/otlp/tables.h"
#include "formats/protobuf/terms.h"
#include "profile/metrics.h"
#include "profile/timeline.h"

#include <endian.h>
#include <math.h>
#include <sys/param.h>

#define VERSION_ADVICE "flametap reads the profiles of opentelemetry-proto 1.10 and 1.11"
#define VISIT(type, bytes, visitors, context)                                                                          \
	protobuf_visit(&otlp__##type##__descriptor, bytes, visitors, ARRAY_LEN(visitors), context)

enum { TAG_FIRST = 0x0a, TAG_SECOND = 0x12, TAG_LAST_TABLE = 0x3a };

struct otlp {
	struct reading *reading;
	struct profile *profile;
	struct otlp_tables tables;
	bool is_ours, has_dictionary, lacks_times, has_met_host;
	uint64_t start, end;
	/* Of the resource and the profile that are being read. */
	struct thread process;
	string_id service;
	int metric;
	double scale;
	bool period_is_time;
	uint64_t began;
};

/* pprof's first field holds numbers, and its second no empty lists. Text has neither a NUL byte nor TAG_SECOND. */
static bool starts_as_message(struct cursor file)
{
	uint8_t outer = cursor_u8(&file);
	uint64_t size = cursor_uleb(&file);
	uint8_t inner = cursor_u8(&file);
	bool is_binary = memchr(file.data, 0, file.size) && memchr(file.data, TAG_SECOND, file.size);

	if (file.failed || size < 2 || !is_binary)
		return false;
	if (outer == TAG_FIRST)
		return inner == TAG_FIRST || inner == TAG_SECOND;
	return outer == TAG_SECOND && (inner == TAG_FIRST ? cursor_u8(&file) == 0 : inner == TAG_LAST_TABLE);
}

/* With each message after its size, in four bytes. */
static bool starts_as_row(struct cursor file)
{
	uint32_t size = be32toh(cursor_u32(&file));

	return !file.failed && size < (uint32_t)'\t' << 24 &&
	       starts_as_message(cursor_split(&file, cursor_left(&file)));
}

static bool recognizes(const struct source *source)
{
	struct text_span start = source_peek(source);

	return starts_as_message(cursor_over(start.bytes, start.size)) ||
	       starts_as_row(cursor_over(start.bytes, start.size));
}

static void apply(const struct otlp *otlp, const struct otlp_attribute *attribute, struct thread *thread)
{
	const char *key = profile_string(otlp->profile, attribute->key);

	for (const struct otlp_label *label = otlp_labels; label < otlp_labels + ARRAY_LEN(otlp_labels); label++) {
		if (strcmp(label->key, key) == 0)
			*otlp_label_field(label, thread) = label->is_number ? attribute->number : attribute->text;
	}
}

static struct error *visit_sample_type(void *context, const struct protobuf_field *field)
{
	struct otlp *otlp = context;
	struct profile *profile = otlp->profile;
	const Otlp__ValueType *message = field->message;
	string_id type = 0;
	string_id unit_name = 0;

	if (otlp->is_ours)
		return NULL;
	TRY(otlp_find_string(&otlp->tables, message->type_index, &type));
	TRY(otlp_find_string(&otlp->tables, message->unit_index, &unit_name));
	enum unit unit = reading_parse_unit(profile_string(profile, unit_name), &otlp->scale);
	const char *name = terms_metric_of_type(otlp->reading, profile_string(profile, type), unit);
	bool is_new = profile_find_metric(profile, name) < 0;
	TRY(reading_check_metrics(profile->metrics.len + is_new));
	otlp->metric = profile_add_metric(profile, name, unit);
	struct metric *metric = &profile->metrics.items[otlp->metric];
	if (is_new)
		metric->other_unit = unit == UNIT_OTHER ? unit_name : 0;
	if (metric->unit != unit || (unit == UNIT_OTHER && metric->other_unit != unit_name))
		return error_new("two profiles of the type %s have different units", profile_string(profile, type));
	if (!profile->info.default_metric)
		profile->info.default_metric = metric->name;
	if (!profile->info.mode && strcmp(profile_string(profile, type), "wall") == 0)
		profile->info.mode = type;
	return NULL;
}

static struct error *visit_metric(void *context, const struct protobuf_field *field)
{
	struct otlp *otlp = context;

	if (otlp->is_ours && field->number && field->number <= otlp->profile->metrics.len)
		otlp->metric = (int)field->number - 1;
	return NULL;
}

static struct error *visit_period_type(void *context, const struct protobuf_field *field)
{
	struct otlp *otlp = context;
	string_id unit = 0;

	TRY(otlp_find_string(&otlp->tables, ((const Otlp__ValueType *)field->message)->unit_index, &unit));
	otlp->period_is_time = strcmp(profile_string(otlp->profile, unit), "nanoseconds") == 0;
	return NULL;
}

static struct error *visit_number(void *context, const struct protobuf_field *field)
{
	struct otlp *otlp = context;

	if (otlp->is_ours || field->number > INT64_MAX)
		return NULL;
	if (field->descriptor->offset == offsetof(Otlp__Profile, time_unix_nano)) {
		otlp->began = field->number;
		otlp->start = otlp->start && otlp->start < field->number ? otlp->start : field->number;
	} else if (field->descriptor->offset == offsetof(Otlp__Profile, duration_nano)) {
		otlp->end = otlp->began + field->number > otlp->end ? otlp->began + field->number : otlp->end;
	} else if (otlp->period_is_time && field->number > 1) {
		/* Infinity stands for several, until the end. */
		double *period = &otlp->profile->info.period;

		*period = *period == 0 || *period == (double)field->number ? (double)field->number : INFINITY;
	}
	return NULL;
}

static struct error *add_values(struct otlp *otlp, const Otlp__Sample *message, uint32_t sample)
{
	size_t times = message->n_timestamps_unix_nano;
	size_t count = message->n_values ? message->n_values : times;
	bool is_exact = otlp->is_ours && message->n_exact_values == count;
	bool is_weight = otlp->metric == profile_default_metric(otlp->profile);

	if (!count || (times && times != count))
		return error_new("a sample has %zu values and %zu times: " VERSION_ADVICE, message->n_values, times);
	for (size_t i = 0; i < count; i++) {
		double value = is_exact ? message->exact_values[i] : message->n_values ? (double)message->values[i] : 1;

		if (!(fabs(value) <= LIMIT_VALUE))
			return error_new("a value is out of range" PROTOBUF_AGAIN);
		profile_add_value(otlp->profile, sample, otlp->metric, value * otlp->scale);
		otlp->lacks_times |= is_weight && (value < 0 || (value > 0 && !times));
		if (is_weight && times && value > 0)
			vec_push(&otlp->profile->timeline,
				 { message->timestamps_unix_nano[i], value * otlp->scale, sample });
	}
	return NULL;
}

static struct error *visit_sample(void *context, const struct protobuf_field *field)
{
	struct otlp *otlp = context;
	const struct otlp_tables *tables = &otlp->tables;
	const Otlp__Sample *message = field->message;
	struct thread thread = otlp->process;

	if (otlp->metric < 0)
		return error_new("a profile has no sample type" PROTOBUF_AGAIN);
	for (size_t i = 0; i < message->n_attribute_index && message->n_values + message->n_timestamps_unix_nano; i++) {
		TRY(otlp_check_position("attribute", message->attribute_index[i], tables->attributes.len));
		apply(otlp, &tables->attributes.items[message->attribute_index[i]], &thread);
	}
	if (!thread.process && !otlp->is_ours)
		thread.process = otlp->service;
	TRY(otlp_check_position("stack", message->stack_index, tables->stacks.len));
	return add_values(otlp, message,
			  profile_add_sample(otlp->profile, profile_add_thread(otlp->profile, &thread),
					     tables->stacks.items[message->stack_index]));
}

static struct error *visit_profile(void *context, const struct protobuf_field *field)
{
	static const struct protobuf_visitor visitors[] = {
		{ "sample_type", visit_sample_type }, { "metric", visit_metric },
		{ "period_type", visit_period_type }, { "period", visit_number },
		{ "time_unix_nano", visit_number },   { "duration_nano", visit_number },
		{ "sample", visit_sample },
	};
	struct otlp *otlp = context;

	otlp->metric = -1;
	otlp->scale = 1;
	otlp->period_is_time = false;
	otlp->began = 0;
	return VISIT(profile, field->bytes, visitors, otlp);
}

static struct error *visit_scope(void *context, const struct protobuf_field *field)
{
	static const struct protobuf_visitor visitors[] = { { "profiles", visit_profile },
							    { "statistics", visit_profile } };
	struct otlp *otlp = context;

	return protobuf_visit(&otlp__scope_profiles__descriptor, field->bytes, visitors, 1 + otlp->is_ours, otlp);
}

static struct error *visit_attribute(void *context, const struct protobuf_field *field)
{
	struct otlp *otlp = context;
	const Otlp__KeyValue *message = field->message;
	struct profile_info *info = &otlp->profile->info;
	struct otlp_attribute attribute = { 0 };

	if (message->key_index)
		TRY(otlp_find_string(&otlp->tables, message->key_index, &attribute.key));
	else
		TRY(reading_add_name(otlp->reading, message->key, strlen(message->key), &attribute.key));
	TRY(otlp_read_value(&otlp->tables, message->value, &attribute));
	apply(otlp, &attribute, &otlp->process);
	const char *key = profile_string(otlp->profile, attribute.key);
	if (strcmp(key, OTLP_SERVICE) == 0)
		otlp->service = attribute.text;
	if (strcmp(key, OTLP_HOST) == 0 && !otlp->is_ours) {
		info->host = !otlp->has_met_host || info->host == attribute.text ? attribute.text : 0;
		otlp->has_met_host = true;
	}
	return NULL;
}

static struct error *visit_resource(void *context, const struct protobuf_field *field)
{
	static const struct protobuf_visitor visitors[] = { { "attributes", visit_attribute } };

	return VISIT(resource, field->bytes, visitors, context);
}

static struct error *visit_process(void *context, const struct protobuf_field *field)
{
	static const struct protobuf_visitor visitors[] = { { "resource", visit_resource },
							    { "scope_profiles", visit_scope } };
	struct otlp *otlp = context;

	if (!otlp->has_dictionary)
		return error_new("it has no dictionary, so it is truncated, old or another signal: " VERSION_ADVICE);
	otlp->process = (struct thread){ 0 };
	otlp->service = 0;
	return VISIT(resource_profiles, field->bytes, visitors, otlp);
}

static struct error *visit_dictionary(void *context, const struct protobuf_field *field)
{
	struct otlp *otlp = context;

	if (otlp->has_dictionary)
		return error_new("it is several files joined into one: name them one by one");
	otlp->has_dictionary = true;
	otlp->tables = (struct otlp_tables){ otlp->reading, otlp->is_ours };
	return otlp_tables_read(&otlp->tables, field->bytes);
}

static struct error *visit_info(void *context, const struct protobuf_field *field)
{
	struct otlp *otlp = context;
	struct text_span json = { (char *)field->bytes.data, field->bytes.size };

	return info_read_bytes(otlp->reading, json, &otlp->is_ours);
}

/* Our facts describe one message, so in a row they are not believed. */
static struct error *read_message(struct otlp *otlp, struct cursor bytes, bool is_alone)
{
	static const struct protobuf_visitor visitors[] = {
		{ "info", visit_info },
		{ "dictionary", visit_dictionary },
		{ "resource_profiles", visit_process },
	};

	otlp->has_dictionary = false;
	struct error *error = protobuf_visit(&otlp__data__descriptor, bytes, visitors + !is_alone,
					     ARRAY_LEN(visitors) - !is_alone, otlp);
	otlp_tables_deinit(&otlp->tables);
	return error;
}

/* A profiler that counts samples leaves it to the reader to make time of them. */
static struct error *add_time(struct profile *profile)
{
	int samples = profile_find_metric(profile, METRIC_SAMPLES);

	if (samples < 0 || profile->info.period == 0 || profile_find_metric(profile, METRIC_TIME) >= 0)
		return NULL;
	TRY(reading_check_metrics(profile->metrics.len + 1));
	bool was_weight = samples == profile_default_metric(profile);
	int time = profile_add_metric(profile, METRIC_TIME, UNIT_NANOSECONDS);
	for (uint32_t i = 0; i < profile->samples.len; i++)
		profile_add_value(profile, i, time, profile_value(profile, i, samples) * profile->info.period);
	return was_weight ? metric_select(profile, METRIC_TIME) : NULL;
}

static struct error *finish(struct otlp *otlp)
{
	struct profile *profile = otlp->profile;
	struct profile_info *info = &profile->info;

	if (otlp->lacks_times)
		vec_free(&profile->timeline);
	if (!otlp->is_ours) {
		vec_each (tick, &profile->timeline)
			otlp->start = otlp->start && otlp->start < tick->at ? otlp->start : tick->at;
		info->start_time = otlp->start;
		info->duration = otlp->end > otlp->start ? otlp->end - otlp->start : 0;
		info->period = isfinite(info->period) ? info->period : 0;
	}
	vec_each (tick, &profile->timeline)
		tick->at = tick->at > info->start_time ? MIN(tick->at - info->start_time, LIMIT_TIME) : 0;
	timeline_restore_order(profile);
	return otlp->is_ours ? NULL : add_time(profile);
}

static struct error *read_otlp(struct reading *reading)
{
	AUTO_VEC struct byte_vec bytes = { 0 };
	struct otlp otlp = { reading, reading->profile };

	TRY(protobuf_read_whole(reading, "OTLP", &bytes));
	struct cursor file = cursor_over(bytes.items, bytes.len);
	bool is_row = bytes.len && starts_as_row(file);
	if (!is_row)
		TRY(read_message(&otlp, file, true));
	for (size_t number = 1; is_row && cursor_left(&file); number++) {
		struct cursor message = cursor_split(&file, be32toh(cursor_u32(&file)));

		if (file.failed)
			return error_new("message %zu is truncated" PROTOBUF_AGAIN, number);
		TRY(error_wrap(read_message(&otlp, message, false), "message %zu", number));
	}
	return finish(&otlp);
}

const struct reader otlp_reader = { recognizes, read_otlp };
