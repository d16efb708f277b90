/* pprof's protobuf. Messages that follow each other merge, so the file is a row of profiles with one item each. */
#include "base/text.h"
#include "formats/format.h"
#include "formats/info/info.h"
#include "formats/pprof/labels.h"
#include "formats/protobuf/terms.h"
#include "profile/metrics.h"

#include <math.h>
#include <pprof.pb-c.h>

struct mapping_key {
	string_id module, build_id;
	uint32_t mapping;
};

struct function_key {
	string_id name, module, file;
	uint32_t start_line, start_column;
};

struct writing {
	const struct profile *profile;
	struct output *out;
	struct interner strings;
	struct interner locations; /* a frame, then those that were inlined into it */
	struct table mappings, functions;
	struct u64_vec location_ids;
	struct byte_vec packed;
};

static void emit(struct writing *writing, const Pprof__Profile *part)
{
	vec_reserve(&writing->packed, pprof__profile__get_packed_size(part));
	output_bytes(writing->out, writing->packed.items, pprof__profile__pack(part, (uint8_t *)writing->packed.items));
}

#define EMIT_ITEM(writing, field, item)                                                                                \
	do {                                                                                                           \
		Pprof__Profile part_ = PPROF__PROFILE__INIT;                                                           \
		__typeof__(*part_.field) item_ = (item);                                                               \
		part_.n_##field = 1;                                                                                   \
		part_.field = &item_;                                                                                  \
		emit(writing, &part_);                                                                                 \
	} while (0)

static uint64_t add_text(struct writing *writing, const char *text)
{
	return interner_add_string(&writing->strings, text);
}

static uint64_t add_string(struct writing *writing, string_id id)
{
	return add_text(writing, profile_string(writing->profile, id));
}

/* To pprof, a mapping that spans all addresses means what MAPPING_OWN does. Its flags keep pprof from looking up
 * names unasked, in whatever file now has the path. */
static uint64_t add_mapping(struct writing *writing, const struct frame *frame)
{
	const struct profile_mapping *range = profile_mapping(writing->profile, frame->mapping);
	struct mapping_key key = { frame->module, frame->build_id, frame->mapping };
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	bool added;

	if (!frame->module && !frame->build_id && !frame->mapping)
		return 0;
	mapping.id = table_insert(&writing->mappings, &key, &added) + 1;
	if (added) {
		mapping.memory_start = range->start;
		mapping.memory_limit = range->limit;
		mapping.file_offset = range->offset;
		mapping.filename = add_string(writing, frame->module);
		mapping.build_id = add_string(writing, frame->build_id);
		mapping.has_functions = mapping.has_filenames = true;
		mapping.has_line_numbers = mapping.has_inline_frames = true;
		EMIT_ITEM(writing, mapping, &mapping);
	}
	return mapping.id;
}

static const char *process_of_heaviest_sample(const struct profile *profile)
{
	int metric = profile_default_metric(profile);
	uint32_t heaviest = 0;

	if (!profile->samples.len)
		return "";
	for (uint32_t i = 1; i < profile->samples.len; i++) {
		if (profile_value(profile, i, metric) > profile_value(profile, heaviest, metric))
			heaviest = i;
	}
	return profile_string(profile, profile_thread(profile, profile_sample(profile, heaviest)->thread)->process);
}

/* pprof takes the first mapping for the program, and puts its name in the title. */
static void add_first_mapping(struct writing *writing)
{
	const char *process = process_of_heaviest_sample(writing->profile);
	const struct frame *program = NULL;

	for (uint32_t i = 0; i < writing->profile->frames.len; i++) {
		const struct frame *frame = profile_frame(writing->profile, i);
		const char *module = profile_string(writing->profile, frame->module);

		if (frame->kind != FRAME_NATIVE || *module != '/' || strstr(module, ".so") ||
		    (program && program->mapping && !frame->mapping))
			continue;
		if (!program || text_starts_with(basename(module), process))
			program = frame;
	}
	if (program)
		add_mapping(writing, program);
}

/* With a system_name equal to the name, pprof would cut what looks like C++ template arguments out of it. */
static uint64_t add_function(struct writing *writing, const struct frame *frame)
{
	struct function_key key = { frame->name, frame->module, frame->file, frame->start_line, frame->start_column };
	Pprof__Function function = PPROF__FUNCTION__INIT;
	bool added;

	function.id = table_insert(&writing->functions, &key, &added) + 1;
	if (added) {
		function.name = add_string(writing, frame->name);
		function.filename = add_string(writing, frame->file);
		function.start_line = frame->start_line;
		function.start_column = frame->start_column;
		EMIT_ITEM(writing, function, &function);
	}
	return function.id;
}

static uint64_t add_location(struct writing *writing, const uint32_t *frames, size_t count)
{
	Pprof__Location location = PPROF__LOCATION__INIT;
	size_t known = interner_count(&writing->locations);

	location.id = interner_add(&writing->locations, frames, count * sizeof(*frames));
	if (location.id < known)
		return location.id;
	AUTO_FREE Pprof__Line *lines = mem_array(count, sizeof(*lines));
	AUTO_FREE Pprof__Line **pointers = mem_array(count, sizeof(void *));
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = profile_frame(writing->profile, frames[count - 1 - i]);

		pointers[i] = &lines[i];
		pprof__line__init(&lines[i]);
		lines[i].function_id = add_function(writing, frame);
		lines[i].line = frame->line ? frame->line : frame->start_line;
		lines[i].kind = frame->kind + 1U;
		lines[i].is_inlined = frame->inlined && i + 1 == count;
		lines[i].is_whole_function = !frame->line;
	}
	location.mapping_id = add_mapping(writing, profile_frame(writing->profile, frames[0]));
	location.address = profile_frame(writing->profile, frames[0])->address;
	location.n_line = count;
	location.line = pointers;
	EMIT_ITEM(writing, location, &location);
	return location.id;
}

static void add_locations(struct writing *writing, struct stack stack)
{
	writing->location_ids.len = 0;
	for (size_t end = stack.depth, start; end; end = start) {
		start = terms_location_start(writing->profile, stack, end);
		vec_push(&writing->location_ids, add_location(writing, stack.frames + start, end - start));
	}
}

/* Sums of squares and maxima overflow or mislead in a column that pprof adds up. They go into exact_value only. */
static bool is_column(const struct profile *profile, size_t metric)
{
	return metric_is_weight(profile_string(profile, profile->metrics.items[metric].name));
}

static void add_labels(struct writing *writing, struct thread thread, Pprof__Label *labels, Pprof__Sample *sample)
{
	for (size_t i = 0; i < ARRAY_LEN(pprof_labels); i++) {
		uint32_t value = *pprof_label_field(&pprof_labels[i], &thread);

		if (!value)
			continue;
		pprof__label__init(&labels[i]);
		labels[i].key = add_text(writing, pprof_labels[i].keys[0]);
		if (pprof_labels[i].is_number)
			labels[i].num = value;
		else
			labels[i].str = add_string(writing, value);
		sample->label[sample->n_label++] = &labels[i];
	}
}

static void write_sample(struct writing *writing, uint32_t number, int64_t *whole_values)
{
	const struct profile *profile = writing->profile;
	Pprof__Label labels[ARRAY_LEN(pprof_labels)];
	Pprof__Label *pointers[ARRAY_LEN(pprof_labels)];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	add_locations(writing, profile_stack(profile, profile_sample(profile, number)->stack));
	sample.location_id = writing->location_ids.items;
	sample.n_location_id = writing->location_ids.len;
	sample.label = pointers;
	add_labels(writing, *profile_thread(profile, profile_sample(profile, number)->thread), labels, &sample);
	sample.value = whole_values;
	sample.exact_value = &profile->values.items[number * profile->metrics.len];
	for (size_t metric = 0; metric < profile->metrics.len; metric++) {
		double whole = fmin(round(sample.exact_value[metric]), 0x1p62);

		if (is_column(profile, metric))
			sample.value[sample.n_value++] = (int64_t)fmax(whole, -0x1p62);
		if (!is_column(profile, metric) || whole != sample.exact_value[metric])
			sample.n_exact_value = profile->metrics.len;
	}
	EMIT_ITEM(writing, sample, &sample);
}

static Pprof__ValueType value_type(struct writing *writing, const char *metric, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = add_text(writing, terms_type_of_metric(writing->profile, metric));
	type.unit = add_text(writing, unit);
	return type;
}

static void write_sample_types(struct writing *writing)
{
	const struct profile *profile = writing->profile;

	/* Without a metric the name is "samples": pprof refuses a profile with no column. */
	for (int metric = profile->metrics.len ? 0 : -1; metric < (int)profile->metrics.len; metric++) {
		if (metric >= 0 && !is_column(profile, (size_t)metric))
			continue;
		Pprof__ValueType type =
			value_type(writing, metric_name(profile, metric), metric_unit_name(profile, metric));
		EMIT_ITEM(writing, sample_type, &type);
	}
}

static void write_description(struct writing *writing)
{
	const struct profile *profile = writing->profile;
	const char *event = profile_string(profile, profile->info.event);
	bool counts_events = *event && !text_ends_with(event, "-clock");
	Pprof__ValueType period =
		value_type(writing, counts_events ? event : "cpu", counts_events ? "count" : "nanoseconds");
	Pprof__Profile part = PPROF__PROFILE__INIT;
	AUTO_VEC struct byte_vec info = info_as_bytes(profile);

	part.info = (ProtobufCBinaryData){ info.len, (uint8_t *)info.items };
	part.time_nanos = profile->info.start_time;
	part.duration_nanos = profile->info.duration;
	part.period_type = &period;
	part.period = (int64_t)fmin(fmax(round(profile->info.period), 0), 0x1p62);
	part.default_sample_type =
		add_text(writing, terms_type_of_metric(profile, metric_name(profile, profile_default_metric(profile))));
	emit(writing, &part);
	vec_each (note, &profile->info.notes)
		EMIT_ITEM(writing, comment, add_string(writing, *note));
}

static void write_strings(struct writing *writing)
{
	for (uint32_t id = 0; id < interner_count(&writing->strings); id++) {
		AUTO_FREE char *valid = terms_valid_text(interner_string(&writing->strings, id));

		EMIT_ITEM(writing, string_table, ((ProtobufCBinaryData){ strlen(valid), (uint8_t *)valid }));
	}
}

void pprof_write(const struct profile *profile, const struct write_options *options, struct output *out)
{
	AUTO_FREE int64_t *values = mem_array(profile->metrics.len, sizeof(*values));
	struct writing writing = {
		.profile = profile,
		.out = out,
		.mappings = TABLE_OF_KEYS(struct mapping_key),
		.functions = TABLE_OF_KEYS(struct function_key),
	};

	write_sample_types(&writing);
	add_first_mapping(&writing);
	for (uint32_t i = 0; i < profile->samples.len && profile->metrics.len; i++)
		write_sample(&writing, i, values);
	write_description(&writing);
	write_strings(&writing);
	interner_deinit(&writing.strings);
	interner_deinit(&writing.locations);
	table_deinit(&writing.mappings);
	table_deinit(&writing.functions);
	vec_free(&writing.location_ids);
	vec_free(&writing.packed);
}
