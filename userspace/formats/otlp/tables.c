#include "formats/otlp/tables.h"

#include "formats/input/json_reader.h"
#include "formats/otlp/conventions.h"
#include "formats/protobuf/terms.h"

struct otlp_mapping {
	string_id module, build_id;
	struct profile_mapping range;
};

struct error *otlp_check_position(const char *kind, uint32_t position, size_t count)
{
	if (position >= count)
		return error_new("%s %u is used, but there are only %zu" PROTOBUF_AGAIN, kind, position, count);
	return NULL;
}

struct error *otlp_find_string(const struct otlp_tables *tables, uint32_t position, string_id *text)
{
	TRY(otlp_check_position("string", position, tables->strings.len));
	*text = tables->strings.items[position];
	return NULL;
}

struct error *otlp_read_value(const struct otlp_tables *tables, const Otlp__Value *value,
			      struct otlp_attribute *attribute)
{
	if (value && value->value_case == OTLP__VALUE__VALUE_TEXT)
		TRY(reading_add_name(tables->reading, value->text, strlen(value->text), &attribute->text));
	else if (value && value->value_case == OTLP__VALUE__VALUE_TEXT_INDEX)
		TRY(otlp_find_string(tables, value->text_index, &attribute->text));
	attribute->number =
		json_to_u32(value && value->value_case == OTLP__VALUE__VALUE_NUMBER
				    ? (double)value->number
				    : strtod(profile_string(tables->reading->profile, attribute->text), NULL));
	return NULL;
}

static struct error *find_attribute(const struct otlp_tables *tables, const uint32_t *positions, size_t count,
				    const char *key, string_id *text)
{
	for (size_t i = 0; i < count; i++) {
		TRY(otlp_check_position("attribute", positions[i], tables->attributes.len));
		const struct otlp_attribute *attribute = &tables->attributes.items[positions[i]];
		if (strcmp(profile_string(tables->reading->profile, attribute->key), key) == 0)
			*text = attribute->text;
	}
	return NULL;
}

static struct error *visit_string(void *context, const struct protobuf_field *field)
{
	struct otlp_tables *tables = context;
	string_id text;

	TRY(reading_add_name(tables->reading, (const char *)field->bytes.data, field->bytes.size, &text));
	vec_push(&tables->strings, text);
	return NULL;
}

static struct error *visit_attribute(void *context, const struct protobuf_field *field)
{
	struct otlp_tables *tables = context;
	const Otlp__Attribute *message = field->message;
	struct otlp_attribute attribute = { 0 };

	TRY(otlp_find_string(tables, message->key_index, &attribute.key));
	TRY(otlp_read_value(tables, message->value, &attribute));
	vec_push(&tables->attributes, attribute);
	return NULL;
}

static struct error *visit_mapping(void *context, const struct protobuf_field *field)
{
	struct otlp_tables *tables = context;
	const Otlp__Mapping *message = field->message;
	struct otlp_mapping mapping = { .range = { message->memory_start, message->memory_limit,
						   message->file_offset } };

	TRY(otlp_find_string(tables, message->filename_index, &mapping.module));
	TRY(find_attribute(tables, message->attribute_index, message->n_attribute_index, OTLP_BUILD_ID,
			   &mapping.build_id));
	vec_push(&tables->mappings, mapping);
	return NULL;
}

static struct error *visit_function(void *context, const struct protobuf_field *field)
{
	struct otlp_tables *tables = context;
	const Otlp__Function *message = field->message;
	struct frame frame = { .start_line = json_to_u32((double)message->start_line),
			       .start_column = message->start_column };

	TRY(otlp_find_string(tables, message->name_index ? message->name_index : message->system_name_index,
			     &frame.name));
	TRY(otlp_find_string(tables, message->filename_index, &frame.file));
	vec_push(&tables->functions, frame);
	return NULL;
}

static enum frame_kind kind_of(const struct profile *profile, const struct frame *frame, string_id type)
{
	for (size_t i = 0; i < ARRAY_LEN(otlp_frame_types); i++) {
		if (strcmp(otlp_frame_types[i].name, profile_string(profile, type)) == 0)
			return otlp_frame_types[i].kind;
	}
	return type ? FRAME_INTERPRETED : reading_guess_kind(profile, frame);
}

/* A location that has no lines gives one frame, for which `line` is zeroed. */
static struct error *add_frame(struct otlp_tables *tables, const Otlp__Location *location, const Otlp__Line *line,
			       string_id type, bool inlined)
{
	struct profile *profile = tables->reading->profile;
	struct otlp_mapping mapping = { 0 };
	struct frame frame = { 0 };

	if (location->mapping_index) {
		TRY(otlp_check_position("mapping", location->mapping_index, tables->mappings.len));
		mapping = tables->mappings.items[location->mapping_index];
	}
	if (line->function_index) {
		TRY(otlp_check_position("function", line->function_index, tables->functions.len));
		frame = tables->functions.items[line->function_index];
	}
	if (!frame.name && !tables->is_ours)
		frame.name = terms_name_address(profile, mapping.module, &mapping.range, location->address);
	frame.module = mapping.module;
	frame.build_id = mapping.build_id;
	frame.line = json_to_u32((double)line->line);
	frame.inlined = inlined || line->is_inlined;
	frame.kind = line->kind && line->kind <= FRAME_KIND_COUNT ? line->kind - 1 : kind_of(profile, &frame, type);
	if (location->mapping_index && !inlined && tables->reading->request->addresses)
		terms_set_address(profile, &mapping.range, location->address, tables->is_ours, &frame);
	vec_push(&tables->location_frames, profile_add_frame(profile, &frame));
	return NULL;
}

static struct error *visit_location(void *context, const struct protobuf_field *field)
{
	struct otlp_tables *tables = context;
	const Otlp__Location *message = field->message;
	string_id type = 0;

	TRY(find_attribute(tables, message->attribute_index, message->n_attribute_index, OTLP_FRAME_TYPE, &type));
	for (size_t i = 0; i < message->n_lines; i++)
		TRY(add_frame(tables, message, message->lines[i], type, i + 1 < message->n_lines));
	if (!message->n_lines)
		TRY(add_frame(tables, message, &(Otlp__Line)OTLP__LINE__INIT, type, false));
	vec_push(&tables->location_ends, tables->location_frames.len);
	return NULL;
}

static struct error *visit_stack(void *context, const struct protobuf_field *field)
{
	struct otlp_tables *tables = context;
	const Otlp__Stack *message = field->message;
	struct u32_vec *frames = &tables->scratch;
	uint32_t stack;

	frames->len = 0;
	for (size_t i = 0; i < message->n_location_index; i++) {
		uint32_t location = message->location_index[i];

		TRY(otlp_check_position("location", location, tables->location_ends.len));
		size_t start = location ? tables->location_ends.items[location - 1] : 0;
		size_t count = tables->location_ends.items[location] - start;
		TRY(reading_check_depth(frames->len + count));
		vec_append(frames, tables->location_frames.items + start, count);
	}
	if (!tables->is_ours)
		TRY(reading_imply_frames(tables->reading, frames->len - message->n_location_index));
	reading_reverse(frames);
	TRY(reading_add_stack(tables->reading, &tables->reading->profile->stacks, frames, &stack));
	vec_push(&tables->stacks, stack);
	return NULL;
}

struct error *otlp_tables_read(struct otlp_tables *tables, struct cursor dictionary)
{
	/* Each needs only those before it. */
	static const struct protobuf_visitor visitors[] = {
		{ "string", visit_string },	{ "attribute", visit_attribute }, { "mapping", visit_mapping },
		{ "function", visit_function }, { "location", visit_location },	  { "stack", visit_stack },
	};

	return protobuf_visit(&otlp__dictionary__descriptor, dictionary, visitors, ARRAY_LEN(visitors), tables);
}

void otlp_tables_deinit(struct otlp_tables *tables)
{
	vec_free(&tables->strings);
	vec_free(&tables->stacks);
	vec_free(&tables->attributes);
	vec_free(&tables->mappings);
	vec_free(&tables->functions);
	vec_free(&tables->location_frames);
	vec_free(&tables->location_ends);
	vec_free(&tables->scratch);
}
