#include "formats/protobuf/fields.h"

static bool fits_descriptor(const ProtobufCFieldDescriptor *descriptor, unsigned wire_type)
{
	bool has_length = wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;

	if (descriptor->type == PROTOBUF_C_TYPE_MESSAGE || descriptor->type == PROTOBUF_C_TYPE_BYTES)
		return has_length;
	if (descriptor->type == PROTOBUF_C_TYPE_FIXED64)
		return wire_type == PROTOBUF_C_WIRE_TYPE_64BIT;
	return wire_type == PROTOBUF_C_WIRE_TYPE_VARINT ||
	       (has_length && descriptor->label == PROTOBUF_C_LABEL_REPEATED);
}

unsigned protobuf_next_field(const ProtobufCMessageDescriptor *type, struct cursor *file, struct protobuf_field *field)
{
	uint64_t tag = cursor_uleb(file);
	unsigned wire_type = tag & 7;

	*field = (struct protobuf_field){ 0 };
	if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
		field->number = cursor_uleb(file);
	else if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
		field->bytes = cursor_split(file, cursor_uleb(file));
	else if (wire_type == PROTOBUF_C_WIRE_TYPE_64BIT || wire_type == PROTOBUF_C_WIRE_TYPE_32BIT)
		field->number = cursor_uint(file, wire_type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4);
	else
		return 0;
	if (tag > UINT32_MAX)
		return 0;
	field->descriptor = protobuf_c_message_descriptor_get_field(type, tag >> 3);
	return !field->descriptor || fits_descriptor(field->descriptor, wire_type) ? tag >> 3 : 0;
}

/* An item is many small pieces, which nearly always fit here. */
struct item_memory {
	size_t used;
	uint64_t words[1024];
};

/* protobuf-c would report a failed allocation as damage. */
static void *allocate(void *context, size_t size)
{
	struct item_memory *memory = context;
	size_t words = size / sizeof(uint64_t) + 1;

	if (words > ARRAY_LEN(memory->words) - memory->used)
		return mem_resize(NULL, size, 1);
	memory->used += words;
	return &memory->words[memory->used - words];
}

static void release(void *context, void *piece)
{
	if ((uintptr_t)piece - (uintptr_t)context >= sizeof(struct item_memory))
		free(piece);
}

static struct error *visit_field(struct protobuf_field *field, const struct protobuf_visitor *visitor, void *context)
{
	struct item_memory memory;
	ProtobufCAllocator allocator = { allocate, release, &memory };

	memory.used = 0;
	if (field->descriptor->type != PROTOBUF_C_TYPE_MESSAGE)
		return visitor->visit(context, field);
	if (field->bytes.size > LIMIT_PROTOBUF_ITEM_BYTES)
		return error_new("a %s is larger than the limit of %u MiB: check that this is a profile",
				 visitor->field, LIMIT_PROTOBUF_ITEM_BYTES >> 20);
	field->message = protobuf_c_message_unpack(field->descriptor->descriptor, &allocator, field->bytes.size,
						   field->bytes.data);
	if (!field->message)
		return error_new("a %s is damaged" PROTOBUF_AGAIN, visitor->field);
	struct error *error = visitor->visit(context, field);
	protobuf_c_message_free_unpacked(field->message, &allocator);
	return error;
}

/* From the first item of a field to the end of its last. */
struct field_extent {
	size_t start, end;
};

static struct error *find_extents(const ProtobufCMessageDescriptor *type, struct cursor file,
				  struct field_extent *extents)
{
	struct protobuf_field field;

	while (cursor_left(&file)) {
		size_t at = file.at;
		unsigned number = protobuf_next_field(type, &file, &field);

		if (file.failed || !number)
			return error_new("byte %zu: the %s data is %s" PROTOBUF_AGAIN, at, type->package_name,
					 file.failed ? "truncated" : "damaged");
		if (!field.descriptor)
			continue;
		struct field_extent *extent = &extents[field.descriptor - type->fields];
		*extent = (struct field_extent){ extent->end ? extent->start : at, file.at };
	}
	return NULL;
}

struct error *protobuf_visit(const ProtobufCMessageDescriptor *type, struct cursor file,
			     const struct protobuf_visitor *visitors, size_t count, void *context)
{
	AUTO_FREE struct field_extent *extents = mem_array(type->n_fields, sizeof(*extents));
	struct protobuf_field field;

	TRY(find_extents(type, file, extents));
	for (const struct protobuf_visitor *visitor = visitors; visitor < visitors + count; visitor++) {
		const ProtobufCFieldDescriptor *wanted =
			protobuf_c_message_descriptor_get_field_by_name(type, visitor->field);
		struct field_extent extent = extents[wanted - type->fields];

		cursor_seek(&file, extent.start);
		for (size_t at; (at = file.at) < extent.end;) {
			protobuf_next_field(type, &file, &field);
			if (field.descriptor == wanted)
				TRY(error_wrap(visit_field(&field, visitor, context), "byte %zu", at));
		}
	}
	return NULL;
}

struct error *protobuf_read_whole(struct reading *reading, const char *format, struct byte_vec *bytes)
{
	for (struct text_span chunk; source_chunk(&reading->source, &chunk);) {
		if (bytes->len + chunk.size > LIMIT_PROTOBUF_BYTES)
			return error_new("it is larger than the limit of %u MiB for %s: split the profile",
					 LIMIT_PROTOBUF_BYTES >> 20, format);
		vec_append(bytes, chunk.bytes, chunk.size);
	}
	return TAKE(reading->source.error);
}
