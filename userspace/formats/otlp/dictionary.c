#include "formats/otlp/dictionary.h"

#include "formats/otlp/conventions.h"
#include "formats/protobuf/terms.h"

enum field { MAPPINGS = 1, LOCATIONS, FUNCTIONS, LINKS, STRINGS, ATTRIBUTES, STACKS };

void otlp_append(struct byte_vec *bytes, const void *message)
{
	vec_reserve(bytes, bytes->len + protobuf_c_message_get_packed_size(message));
	bytes->len += protobuf_c_message_pack(message, (uint8_t *)bytes->items + bytes->len);
}

static void append_field(struct dictionary *dictionary, enum field field, const char *item, size_t size)
{
	size_t rest = size;

	vec_push(&dictionary->bytes, (char)(field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED));
	for (; rest >= 0x80; rest >>= 7)
		vec_push(&dictionary->bytes, (char)(rest | 0x80));
	vec_push(&dictionary->bytes, (char)rest);
	vec_append(&dictionary->bytes, item, size);
}

/* An empty item is number 0 of an interner, as it must be of a table. */
static uint32_t add_bytes(struct dictionary *dictionary, enum field field, const char *item, size_t size)
{
	size_t known = interner_count(&dictionary->items[field]);
	uint32_t position = interner_add(&dictionary->items[field], item, size);

	if (position == known)
		append_field(dictionary, field, item, size);
	return position;
}

static uint32_t add_item(struct dictionary *dictionary, enum field field, const void *message)
{
	dictionary->packed.len = 0;
	otlp_append(&dictionary->packed, message);
	return add_bytes(dictionary, field, dictionary->packed.items, dictionary->packed.len);
}

struct dictionary dictionary_init(const struct profile *profile, bool has_our_fields)
{
	struct dictionary dictionary = { profile, has_our_fields };
	uint8_t zeros[16] = { 0 };
	Otlp__Link link = OTLP__LINK__INIT;

	dictionary.stacks = mem_array(interner_count(&profile->stacks), sizeof(*dictionary.stacks));
	vec_push(&dictionary.location_of_run, 0);
	for (enum field field = MAPPINGS; field <= STACKS; field++) {
		if (field != LINKS)
			append_field(&dictionary, field, NULL, 0);
	}
	/* Some readers insist on these lengths. */
	link.trace_id = (ProtobufCBinaryData){ 16, zeros };
	link.span_id = (ProtobufCBinaryData){ 8, zeros };
	add_item(&dictionary, LINKS, &link);
	return dictionary;
}

void dictionary_deinit(struct dictionary *dictionary)
{
	for (size_t i = 0; i < ARRAY_LEN(dictionary->items); i++)
		interner_deinit(&dictionary->items[i]);
	interner_deinit(&dictionary->runs);
	vec_free(&dictionary->bytes);
	vec_free(&dictionary->location_of_run);
	vec_free(&dictionary->packed);
	free(dictionary->stacks);
}

uint32_t dictionary_text(struct dictionary *dictionary, const char *text)
{
	AUTO_FREE char *valid = terms_valid_text(text);

	return add_bytes(dictionary, STRINGS, valid, strlen(valid));
}

uint32_t dictionary_attribute(struct dictionary *dictionary, const char *key, const char *text, int64_t number)
{
	AUTO_FREE char *valid = text ? terms_valid_text(text) : NULL;
	Otlp__Attribute attribute = OTLP__ATTRIBUTE__INIT;
	Otlp__Value value = OTLP__VALUE__INIT;

	value.value_case = text ? OTLP__VALUE__VALUE_TEXT : OTLP__VALUE__VALUE_NUMBER;
	if (text)
		value.text = valid;
	else
		value.number = number;
	attribute.key_index = dictionary_text(dictionary, key);
	attribute.value = &value;
	return add_item(dictionary, ATTRIBUTES, &attribute);
}

static uint32_t add_mapping(struct dictionary *dictionary, const struct frame *frame)
{
	const struct profile *profile = dictionary->profile;
	const struct profile_mapping *range = profile_mapping(profile, frame->mapping);
	Otlp__Mapping mapping = OTLP__MAPPING__INIT;
	uint32_t build_id;

	mapping.memory_start = range->start;
	mapping.memory_limit = range->limit;
	mapping.file_offset = range->offset;
	mapping.filename_index = dictionary_text(dictionary, profile_string(profile, frame->module));
	if (frame->build_id) {
		build_id = dictionary_attribute(dictionary, OTLP_BUILD_ID, profile_string(profile, frame->build_id), 0);
		mapping.attribute_index = &build_id;
		mapping.n_attribute_index = 1;
	}
	return add_item(dictionary, MAPPINGS, &mapping);
}

static uint32_t add_function(struct dictionary *dictionary, const struct frame *frame)
{
	Otlp__Function function = OTLP__FUNCTION__INIT;

	function.name_index = dictionary_text(dictionary, profile_string(dictionary->profile, frame->name));
	function.filename_index = dictionary_text(dictionary, profile_string(dictionary->profile, frame->file));
	function.start_line = frame->start_line;
	function.start_column = dictionary->has_our_fields ? frame->start_column : 0;
	return add_item(dictionary, FUNCTIONS, &function);
}

/* NULL for what is not code, or of a language that is not known. */
static const char *type_of(const struct profile *profile, const struct frame *frame)
{
	for (size_t i = 0; i < ARRAY_LEN(otlp_frame_types); i++) {
		const char *module = otlp_frame_types[i].module;

		if (module && strcmp(module, profile_string(profile, frame->module)) == 0)
			return otlp_frame_types[i].name;
	}
	return frame->kind == FRAME_NATIVE || frame->kind == FRAME_KERNEL ? frame_kind_name(frame->kind) : NULL;
}

static uint32_t add_location(struct dictionary *dictionary, const uint32_t *frames, size_t count)
{
	const struct frame *outer = profile_frame(dictionary->profile, frames[0]);
	const char *type = type_of(dictionary->profile, outer);
	uint32_t type_index = type ? dictionary_attribute(dictionary, OTLP_FRAME_TYPE, type, 0) : 0;
	AUTO_FREE Otlp__Line *lines = mem_array(count, sizeof(*lines));
	AUTO_FREE Otlp__Line **pointers = mem_array(count, sizeof(void *));
	Otlp__Location location = OTLP__LOCATION__INIT;

	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = profile_frame(dictionary->profile, frames[count - 1 - i]);

		pointers[i] = &lines[i];
		otlp__line__init(&lines[i]);
		lines[i].function_index = add_function(dictionary, frame);
		lines[i].line = frame->line;
		lines[i].kind = dictionary->has_our_fields ? frame->kind + 1U : 0;
		lines[i].is_inlined = dictionary->has_our_fields && frame->inlined && i + 1 == count;
	}
	location.mapping_index = add_mapping(dictionary, outer);
	location.address = outer->address;
	location.n_lines = count;
	location.lines = pointers;
	location.n_attribute_index = type != NULL;
	location.attribute_index = &type_index;
	return add_item(dictionary, LOCATIONS, &location);
}

uint32_t dictionary_stack(struct dictionary *dictionary, uint32_t number)
{
	struct stack stack = profile_stack(dictionary->profile, number);
	AUTO_VEC struct u32_vec locations = { 0 };
	Otlp__Stack message = OTLP__STACK__INIT;

	if (dictionary->stacks[number])
		return dictionary->stacks[number];
	for (size_t end = stack.depth, start; end; end = start) {
		start = terms_location_start(dictionary->profile, stack, end);
		uint32_t run = interner_add(&dictionary->runs, stack.frames + start, (end - start) * sizeof(uint32_t));
		if (run == dictionary->location_of_run.len)
			vec_push(&dictionary->location_of_run,
				 add_location(dictionary, stack.frames + start, end - start));
		vec_push(&locations, dictionary->location_of_run.items[run]);
	}
	message.n_location_index = locations.len;
	message.location_index = locations.items;
	return dictionary->stacks[number] = add_item(dictionary, STACKS, &message);
}
