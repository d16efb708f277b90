/* pprof's protobuf. Its fields may come in any order, so it is held whole and walked once for each kind. */
#include "formats/info/read.h"
#include "formats/pprof/labels.h"
#include "formats/protobuf/fields.h"
#include "formats/protobuf/terms.h"

#include <math.h>
#include <pprof.pb-c.h>

#define AGAIN PROTOBUF_AGAIN

enum { LAST_STANDARD_FIELD = 15, FIELDS_TO_JUDGE = 64 };

struct mapping {
	string_id module, build_id;
	struct profile_mapping range;
};

/* A range of `location_frames`, which are innermost first. */
struct location {
	size_t start, count;
};

struct pprof {
	struct reading *reading;
	struct profile *profile;
	struct u32_vec strings;
	struct table mappings, functions, locations; /* by ID; a function is a struct frame */
	struct u32_vec location_frames;
	struct u32_vec stack;
	bool is_ours; /* then our JSON gives the metrics and the description */
	struct u32_vec types; /* the name of each column */
	struct double_vec scales;
	bool period_is_time;
};

/* Letters and blank lines are valid tags too, but text has none of the low bytes that are the tags within items. */
static bool recognizes(const struct source *source)
{
	struct text_span start = source_peek(source);
	struct cursor file = cursor_over(start.bytes, start.size);
	struct protobuf_field field;
	size_t count = 0;

	for (; count < FIELDS_TO_JUDGE && cursor_left(&file); count++) {
		unsigned number = protobuf_next_field(&pprof__profile__descriptor, &file, &field);

		if (!number || (number > LAST_STANDARD_FIELD && !field.descriptor))
			break;
	}
	if (count < 3 && (cursor_left(&file) || !count))
		return false;
	for (size_t i = 0; i < file.at; i++) {
		if (file.data[i] < '\t')
			return true;
	}
	return false;
}

static struct error *find_string(const struct pprof *pprof, uint64_t position, string_id *text)
{
	if (position >= pprof->strings.len)
		return error_new("string %llu is used, but there are only %zu, as if the file were truncated" AGAIN,
				 (unsigned long long)position, pprof->strings.len);
	*text = pprof->strings.items[position];
	return NULL;
}

static struct error *missing(const char *kind, uint64_t id)
{
	return error_new("%s %llu is used, but is not in the file" AGAIN, kind, (unsigned long long)id);
}

static struct error *visit_string(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	string_id text;

	TRY(reading_add_name(pprof->reading, (const char *)field->bytes.data, field->bytes.size, &text));
	vec_push(&pprof->strings, text);
	return NULL;
}

static struct error *visit_info(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;

	return info_read_bytes(pprof->reading, (struct text_span){ (char *)field->bytes.data, field->bytes.size },
			       &pprof->is_ours);
}

static struct error *visit_sample_type(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	struct profile *profile = pprof->profile;
	const Pprof__ValueType *message = field->message;
	string_id type = 0;
	string_id unit_name = 0;
	double scale;

	if (pprof->is_ours)
		return NULL;
	TRY(reading_check_metrics(profile->metrics.len + 1));
	TRY(find_string(pprof, message->type, &type));
	TRY(find_string(pprof, message->unit, &unit_name));
	enum unit unit = reading_parse_unit(profile_string(profile, unit_name), &scale);
	AUTO_FREE char *name = mem_string(terms_metric_of_type(pprof->reading, profile_string(profile, type), unit));
	for (int copy = 2; profile_find_metric(profile, name) >= 0; copy++) {
		free(name);
		name = mem_printf("%s-%d", type ? profile_string(profile, type) : "value", copy);
	}
	profile_add_metric(profile, name, unit);
	vec_last(&profile->metrics).other_unit = unit == UNIT_OTHER ? unit_name : 0;
	profile->info.default_metric = vec_last(&profile->metrics).name;
	vec_push(&pprof->types, type);
	vec_push(&pprof->scales, scale);
	return NULL;
}

static struct error *visit_default_type(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	string_id type = 0;

	TRY(find_string(pprof, field->number, &type));
	for (size_t i = 0; type && i < pprof->types.len; i++) {
		if (pprof->types.items[i] == type)
			pprof->profile->info.default_metric = pprof->profile->metrics.items[i].name;
	}
	return NULL;
}

static struct error *visit_period_type(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	string_id unit = 0;

	TRY(find_string(pprof, ((const Pprof__ValueType *)field->message)->unit, &unit));
	pprof->period_is_time = strcmp(profile_string(pprof->profile, unit), "nanoseconds") == 0;
	return NULL;
}

static struct error *visit_number(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	struct profile_info *info = &pprof->profile->info;

	if (pprof->is_ours || field->number > INT64_MAX)
		return NULL;
	if (field->descriptor->offset == offsetof(Pprof__Profile, time_nanos))
		info->start_time = field->number;
	else if (field->descriptor->offset == offsetof(Pprof__Profile, duration_nanos))
		info->duration = field->number;
	else if (pprof->period_is_time)
		info->period = (double)field->number;
	return NULL;
}

static struct error *visit_mapping(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	const Pprof__Mapping *message = field->message;
	struct mapping *mapping = table_put(&pprof->mappings, &message->id, NULL);

	mapping->range = (struct profile_mapping){ message->memory_start, message->memory_limit, message->file_offset };
	TRY(find_string(pprof, message->filename, &mapping->module));
	return find_string(pprof, message->build_id, &mapping->build_id);
}

static struct error *visit_function(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	const Pprof__Function *message = field->message;
	struct frame *frame = table_put(&pprof->functions, &message->id, NULL);

	frame->start_line = json_to_u32((double)message->start_line);
	frame->start_column = message->start_column;
	TRY(find_string(pprof, message->name ? message->name : message->system_name, &frame->name));
	return find_string(pprof, message->filename, &frame->file);
}

/* A location that has no lines gives one frame, for which `line` is zeroed. */
static struct error *add_frame(struct pprof *pprof, const Pprof__Location *location, const Pprof__Line *line,
			       bool inlined)
{
	const struct mapping *found = table_get(&pprof->mappings, &location->mapping_id);
	struct mapping mapping = found ? *found : (struct mapping){ 0 };
	const struct frame *function = table_get(&pprof->functions, &line->function_id);
	struct frame frame = function ? *function : (struct frame){ 0 };

	if (!function && line->function_id)
		return missing("function", line->function_id);
	if (!frame.name && !pprof->is_ours)
		frame.name = terms_name_address(pprof->profile, mapping.module, &mapping.range, location->address);
	frame.module = mapping.module;
	frame.build_id = mapping.build_id;
	frame.line = line->is_whole_function ? 0 : json_to_u32((double)line->line);
	frame.inlined = inlined || line->is_inlined;
	frame.kind = line->kind && line->kind <= FRAME_KIND_COUNT ? line->kind - 1
								  : reading_guess_kind(pprof->profile, &frame);
	if (found && !inlined && pprof->reading->request->addresses)
		terms_set_address(pprof->profile, &found->range, location->address, pprof->is_ours, &frame);
	vec_push(&pprof->location_frames, profile_add_frame(pprof->profile, &frame));
	return NULL;
}

static struct error *visit_location(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	const Pprof__Location *message = field->message;
	struct location location = { pprof->location_frames.len, message->n_line ? message->n_line : 1 };

	*(struct location *)table_put(&pprof->locations, &message->id, NULL) = location;
	for (size_t i = 0; i < message->n_line; i++)
		TRY(add_frame(pprof, message, message->line[i], i + 1 < message->n_line));
	return message->n_line ? NULL : add_frame(pprof, message, &(Pprof__Line)PPROF__LINE__INIT, false);
}

static struct error *apply_label(const struct pprof *pprof, const Pprof__Label *message, struct thread *thread)
{
	string_id key = 0;
	string_id text = 0;

	TRY(find_string(pprof, message->key, &key));
	TRY(find_string(pprof, message->str, &text));
	const char *wanted = profile_string(pprof->profile, key);
	for (const struct pprof_label *label = pprof_labels; label < pprof_labels + ARRAY_LEN(pprof_labels); label++) {
		for (const char *const *name = label->keys; *name; name++) {
			if (**name != *wanted || strcmp(*name, wanted) != 0)
				continue;
			double number =
				text ? strtod(profile_string(pprof->profile, text), NULL) : (double)message->num;
			*pprof_label_field(label, thread) = label->is_number ? json_to_u32(number) : text;
			return NULL;
		}
	}
	return NULL;
}

static struct error *add_values(struct pprof *pprof, const Pprof__Sample *message, uint32_t sample)
{
	bool is_exact = pprof->is_ours && message->n_exact_value;
	size_t count = is_exact ? message->n_exact_value : message->n_value;

	if (count != pprof->profile->metrics.len)
		return error_new("a sample has %zu values for %zu sample types" AGAIN, count,
				 pprof->profile->metrics.len);
	for (size_t i = 0; i < count; i++) {
		double value = is_exact ? message->exact_value[i] : (double)message->value[i];

		if (!(fabs(value) <= LIMIT_VALUE))
			return error_new("a value is out of range" AGAIN);
		profile_add_value(pprof->profile, sample, (int)i,
				  pprof->is_ours ? value : value * pprof->scales.items[i]);
	}
	return NULL;
}

static struct error *visit_sample(void *context, const struct protobuf_field *field)
{
	struct pprof *pprof = context;
	const Pprof__Sample *message = field->message;
	struct thread thread = { 0 };
	uint32_t stack;

	pprof->stack.len = 0;
	for (size_t i = 0; i < message->n_location_id; i++) {
		const struct location *location = table_get(&pprof->locations, &message->location_id[i]);

		if (!location)
			return missing("location", message->location_id[i]);
		TRY(reading_check_depth(pprof->stack.len + location->count));
		vec_append(&pprof->stack, pprof->location_frames.items + location->start, location->count);
	}
	if (!pprof->is_ours && pprof->stack.len > message->n_location_id)
		TRY(reading_imply_frames(pprof->reading, pprof->stack.len - message->n_location_id));
	reading_reverse(&pprof->stack);
	TRY(reading_add_stack(pprof->reading, &pprof->profile->stacks, &pprof->stack, &stack));
	for (size_t i = 0; i < message->n_label; i++)
		TRY(apply_label(pprof, message->label[i], &thread));
	return add_values(pprof, message,
			  profile_add_sample(pprof->profile, profile_add_thread(pprof->profile, &thread), stack));
}

/* Each needs only those before it. */
static const struct protobuf_visitor visitors[] = {
	{ "string_table", visit_string },     { "info", visit_info },
	{ "sample_type", visit_sample_type }, { "default_sample_type", visit_default_type },
	{ "period_type", visit_period_type }, { "period", visit_number },
	{ "time_nanos", visit_number },	      { "duration_nanos", visit_number },
	{ "mapping", visit_mapping },	      { "function", visit_function },
	{ "location", visit_location },	      { "sample", visit_sample },
};

static void pprof_deinit(struct pprof *pprof)
{
	vec_free(&pprof->strings);
	table_deinit(&pprof->mappings);
	table_deinit(&pprof->functions);
	table_deinit(&pprof->locations);
	vec_free(&pprof->location_frames);
	vec_free(&pprof->stack);
	vec_free(&pprof->types);
	vec_free(&pprof->scales);
}

static struct error *read_pprof(struct reading *reading)
{
	AUTO_VEC struct byte_vec bytes = { 0 };
	CLEANUP(pprof_deinit)
	struct pprof pprof = {
		.reading = reading,
		.profile = reading->profile,
		.mappings = TABLE(uint64_t, struct mapping),
		.functions = TABLE(uint64_t, struct frame),
		.locations = TABLE(uint64_t, struct location),
	};

	TRY(protobuf_read_whole(reading, "pprof", &bytes));
	TRY(protobuf_visit(&pprof__profile__descriptor, cursor_over(bytes.items, bytes.len), visitors,
			   ARRAY_LEN(visitors), &pprof));
	if (!pprof.strings.len || pprof.strings.items[0] || !(pprof.is_ours || pprof.types.len))
		return error_new("it is protobuf, but lacks pprof's sample types or strings" AGAIN);
	return NULL;
}

const struct reader pprof_reader = { recognizes, read_pprof };
