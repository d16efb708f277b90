/* OpenTelemetry's profiles signal: a resource for each process, which has a profile for each metric. */
#include "base/text.h"
#include "base/version.h"
#include "formats/format.h"
#include "formats/info/info.h"
#include "formats/otlp/conventions.h"
#include "formats/otlp/dictionary.h"
#include "formats/protobuf/terms.h"
#include "formats/tracks/schedule.h"
#include "profile/metrics.h"

#include <math.h>

/* Keeps a sample within the size that our reader takes. */
enum { MOST_TICKS = 20000 };

struct lane_vec VEC(struct lane *);

struct writing {
	const struct profile *profile;
	struct output *out;
	struct schedule schedule;
	struct dictionary dictionary;
	double *carried; /* for each metric, what rounding has left over */
	struct VEC(double) exact;
	struct VEC(int64_t) whole;
	struct u64_vec times;
};

static void emit(struct writing *writing, const Otlp__Data *part)
{
	AUTO_VEC struct byte_vec bytes = { 0 };

	otlp_append(&bytes, part);
	output_bytes(writing->out, bytes.items, bytes.len);
}

/* Of `exact` and `times`, which it empties. */
static void append_sample(struct writing *writing, struct byte_vec *bytes, Otlp__Sample sample, int metric)
{
	Otlp__Profile part = OTLP__PROFILE__INIT;
	Otlp__Sample *pointer = &sample;

	writing->whole.len = 0;
	vec_each (exact, &writing->exact) {
		double whole = fmin(fmax(round(*exact + writing->carried[metric]), 0), 0x1p62);

		writing->carried[metric] += whole < 0x1p52 ? *exact - whole : 0;
		vec_push(&writing->whole, (int64_t)whole);
		if (whole != *exact && writing->dictionary.has_our_fields)
			sample.n_exact_values = writing->exact.len;
	}
	sample.values = writing->whole.items;
	sample.n_values = writing->whole.len;
	sample.exact_values = writing->exact.items;
	sample.timestamps_unix_nano = writing->times.items;
	sample.n_timestamps_unix_nano = writing->times.len;
	part.n_sample = 1;
	part.sample = &pointer;
	otlp_append(bytes, &part);
	writing->exact.len = writing->times.len = 0;
}

static size_t add_attributes(struct writing *writing, struct thread thread, uint32_t *attributes)
{
	size_t count = 0;

	for (const struct otlp_label *label = otlp_labels; label < otlp_labels + ARRAY_LEN(otlp_labels); label++) {
		uint32_t value = *otlp_label_field(label, &thread);

		if (value && label->is_of_sample)
			attributes[count++] = dictionary_attribute(
				&writing->dictionary, label->key,
				label->is_number ? NULL : profile_string(writing->profile, value), value);
	}
	return count;
}

static bool is_empty(const struct profile *profile, uint32_t sample)
{
	for (int metric = 0; metric < (int)profile->metrics.len; metric++) {
		if (profile_value(profile, sample, metric) != 0)
			return false;
	}
	return true;
}

/* The lane's samples and ticks are both in the order of the samples' numbers. */
static void append_samples(struct writing *writing, struct byte_vec *bytes, const struct lane *lane, int metric)
{
	const struct profile *profile = writing->profile;
	bool is_weight = metric == writing->schedule.metric;
	size_t tick = is_weight && writing->schedule.is_timed ? 0 : lane->ticks.len;
	uint32_t attributes[ARRAY_LEN(otlp_labels)];
	Otlp__Sample sample = OTLP__SAMPLE__INIT;

	sample.attribute_index = attributes;
	sample.n_attribute_index = add_attributes(writing, schedule_thread(&writing->schedule, lane), attributes);
	vec_each (number, &lane->samples) {
		double value = profile_value(profile, *number, metric);

		if (value == 0 && !(is_weight && writing->dictionary.has_our_fields && is_empty(profile, *number)))
			continue;
		sample.stack_index = dictionary_stack(&writing->dictionary, profile_sample(profile, *number)->stack);
		for (; tick < lane->ticks.len && lane->ticks.items[tick].sample == *number; tick++) {
			if (writing->times.len == MOST_TICKS)
				append_sample(writing, bytes, sample, metric);
			vec_push(&writing->exact, lane->ticks.items[tick].weight);
			vec_push(&writing->times, profile->info.start_time + lane->ticks.items[tick].at);
		}
		if (!writing->times.len)
			vec_push(&writing->exact, value);
		append_sample(writing, bytes, sample, metric);
	}
}

static Otlp__ValueType value_type(struct writing *writing, const char *type, const char *unit)
{
	Otlp__ValueType result = OTLP__VALUE_TYPE__INIT;

	result.type_index = dictionary_text(&writing->dictionary, type);
	result.unit_index = dictionary_text(&writing->dictionary, unit);
	return result;
}

/* Pyroscope names a series by its period's type. It takes "samples" with a period of "cpu" for CPU time, and "off_cpu"
 * with no period for time off it. What is not sampled has itself for a period of 1. */
static void append_description(struct writing *writing, struct byte_vec *bytes, int metric)
{
	const struct profile *profile = writing->profile;
	const char *name = metric_name(profile, metric);
	const char *clock = terms_type_of_metric(profile, METRIC_TIME);
	const char *event = profile_string(profile, profile->info.event);
	bool counts_events = *event && !text_ends_with(event, "-clock");
	bool is_sampled = strcmp(name, METRIC_SAMPLES) == 0 || strcmp(name, counts_events ? event : METRIC_TIME) == 0;
	Otlp__ValueType type =
		value_type(writing, terms_type_of_metric(profile, name), metric_unit_name(profile, metric));
	Otlp__ValueType period = type;
	Otlp__Profile part = OTLP__PROFILE__INIT;

	part.period = 1;
	if (is_sampled && profile->info.period >= 1 && strcmp(clock, "off_cpu") != 0) {
		period = value_type(writing, counts_events ? event : clock, counts_events ? "count" : "nanoseconds");
		part.period = (int64_t)fmin(round(profile->info.period), 0x1p62);
	}
	part.sample_type = &type;
	part.period_type = strcmp(terms_type_of_metric(profile, name), "off_cpu") == 0 ? NULL : &period;
	part.period = part.period_type ? part.period : 0;
	part.time_unix_nano = profile->info.start_time;
	part.duration_nano = profile->info.duration;
	part.metric = writing->dictionary.has_our_fields ? (uint32_t)metric + 1 : 0;
	otlp_append(bytes, &part);
}

static void append_profile(struct writing *writing, struct byte_vec *scope, const struct lane_vec *lanes, int metric)
{
	bool is_statistic = !metric_is_weight(metric_name(writing->profile, metric));
	Otlp__ScopeProfiles part = OTLP__SCOPE_PROFILES__INIT;
	AUTO_VEC struct byte_vec bytes = { 0 };

	if (is_statistic && !writing->dictionary.has_our_fields)
		return;
	vec_each (lane, lanes)
		append_samples(writing, &bytes, *lane, metric);
	if (!bytes.len)
		return;
	append_description(writing, &bytes, metric);
	ProtobufCBinaryData data = otlp_bytes(&bytes);
	part.profiles = part.statistics = &data;
	part.n_profiles = !is_statistic;
	part.n_statistics = is_statistic;
	otlp_append(scope, &part);
}

static void append_attribute(struct byte_vec *resource, const char *key, const char *text, int64_t number)
{
	AUTO_FREE char *valid = text ? terms_valid_text(text) : NULL;
	Otlp__Resource part = OTLP__RESOURCE__INIT;
	Otlp__KeyValue pair = OTLP__KEY_VALUE__INIT;
	Otlp__KeyValue *pointer = &pair;
	Otlp__Value value = OTLP__VALUE__INIT;

	if (text ? !*text : !number)
		return;
	value.value_case = text ? OTLP__VALUE__VALUE_TEXT : OTLP__VALUE__VALUE_NUMBER;
	if (text)
		value.text = valid;
	else
		value.number = number;
	pair.key = (char *)key;
	pair.value = &value;
	part.n_attributes = 1;
	part.attributes = &pointer;
	otlp_append(resource, &part);
}

/* Stores list profiles by it, so it should be the same on every machine, and after a restart. */
static char *service_of(const struct profile *profile, const struct thread *process)
{
	const char *unit = profile_string(profile, process->unit);

	if (process->pod_container)
		return mem_printf("%s/%s", profile_string(profile, process->pod_namespace),
				  profile_string(profile, process->pod_container));
	if (text_ends_with(unit, ".service") && !process->container)
		return mem_copy(unit, strlen(unit) - strlen(".service"));
	return mem_string(process->process ? profile_string(profile, process->process) : "unknown_service");
}

static void append_resource(const struct profile *profile, struct byte_vec *bytes, struct thread process)
{
	AUTO_FREE char *service = service_of(profile, &process);

	append_attribute(bytes, OTLP_SERVICE, service, 0);
	append_attribute(bytes, OTLP_HOST, profile_string(profile, profile->info.host), 0);
	append_attribute(bytes, "os.type", profile->info.kernel ? "linux" : "", 0);
	append_attribute(bytes, OTLP_KERNEL, profile_string(profile, profile->info.kernel), 0);
	for (const struct otlp_label *label = otlp_labels; label < otlp_labels + ARRAY_LEN(otlp_labels); label++) {
		uint32_t value = *otlp_label_field(label, &process);

		append_attribute(bytes, label->key, label->is_number ? NULL : profile_string(profile, value), value);
	}
}

/* Viewers show the first profile, so that is the weight's. */
static void write_process(struct writing *writing, struct thread process, const struct lane_vec *lanes)
{
	AUTO_VEC struct byte_vec resource = { 0 };
	AUTO_VEC struct byte_vec scope = { 0 };
	AUTO_VEC struct byte_vec whole = { 0 };
	Otlp__Scope ourselves = OTLP__SCOPE__INIT;
	Otlp__ScopeProfiles heading = OTLP__SCOPE_PROFILES__INIT;
	Otlp__ResourceProfiles both = OTLP__RESOURCE_PROFILES__INIT;
	Otlp__Data part = OTLP__DATA__INIT;

	ourselves.name = "flametap";
	ourselves.version = FLAMETAP_VERSION;
	heading.scope = &ourselves;
	otlp_append(&scope, &heading);
	if (writing->schedule.metric >= 0)
		append_profile(writing, &scope, lanes, writing->schedule.metric);
	for (int metric = 0; metric < (int)writing->profile->metrics.len; metric++) {
		if (metric != writing->schedule.metric)
			append_profile(writing, &scope, lanes, metric);
	}
	append_resource(writing->profile, &resource, process);
	ProtobufCBinaryData scope_data = otlp_bytes(&scope);
	both.resource = otlp_bytes(&resource);
	both.scope_profiles = &scope_data;
	both.n_scope_profiles = 1;
	otlp_append(&whole, &both);
	ProtobufCBinaryData data = otlp_bytes(&whole);
	part.resource_profiles = &data;
	part.n_resource_profiles = 1;
	emit(writing, &part);
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int by_sample(const void *left, const void *right)
{
	const struct tick *a = left;
	const struct tick *b = right;

	return a->sample != b->sample ? COMPARE(a->sample, b->sample) : COMPARE(a->at, b->at);
}

static void write_processes(struct writing *writing)
{
	AUTO_TABLE struct table processes = TABLE(struct thread, struct lane_vec);

	vec_each (lane, &writing->schedule.lanes) {
		struct thread process = schedule_thread(&writing->schedule, lane);

		for (size_t i = 0; i < ARRAY_LEN(otlp_labels); i++)
			*otlp_label_field(&otlp_labels[i], &process) *= !otlp_labels[i].is_of_sample;
		struct lane_vec *lanes = table_put(&processes, &process, NULL);
		vec_push(lanes, lane);
		vec_sort(&lane->samples, by_number);
		vec_sort(&lane->ticks, by_sample);
	}
	for (size_t i = 0; i < processes.len; i++) {
		write_process(writing, *(const struct thread *)table_key(&processes, i), table_value(&processes, i));
		vec_free_at(table_value(&processes, i));
	}
}

static void write_message(const struct profile *profile, bool is_file, struct output *out)
{
	AUTO_FREE double *carried = mem_array(profile->metrics.len, sizeof(*carried));
	struct writing writing = { profile, out, schedule_init(profile, is_file), dictionary_init(profile, is_file),
				   carried };
	Otlp__Data part = OTLP__DATA__INIT;
	AUTO_VEC struct byte_vec info = is_file ? info_as_bytes(profile) : (struct byte_vec){ 0 };

	write_processes(&writing);
	part.dictionary = otlp_bytes(&writing.dictionary.bytes);
	part.info = otlp_bytes(&info);
	emit(&writing, &part);
	schedule_deinit(&writing.schedule);
	dictionary_deinit(&writing.dictionary);
	vec_free(&writing.exact);
	vec_free(&writing.whole);
	vec_free(&writing.times);
}

void otlp_write(const struct profile *profile, const struct write_options *options, struct output *out)
{
	write_message(profile, true, out);
}

void otlp_write_request(const struct profile *profile, const struct write_options *options, struct output *out)
{
	write_message(profile, false, out);
}
