#include "formats/pprof/fields.h"

#include "base/memory.h"
#include "formats/input/limits.h"

#include <pprof.pb-c.h>

enum { LAST_STANDARD_FIELD = 15, FIELDS_TO_JUDGE = 64 };

#define AGAIN ": copy or write the file again"

static bool fits_descriptor(const ProtobufCFieldDescriptor *descriptor, unsigned wire_type)
{
	bool has_length = wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;

	if (descriptor->type == PROTOBUF_C_TYPE_MESSAGE || descriptor->type == PROTOBUF_C_TYPE_BYTES)
		return has_length;
	return wire_type == PROTOBUF_C_WIRE_TYPE_VARINT ||
	       (has_length && descriptor->label == PROTOBUF_C_LABEL_REPEATED);
}

/* Returns the field's number, or 0 for what no profile has. A file that ends within it leaves `file->failed` set. */
static unsigned next_field(struct cursor *file, struct pprof_field *field)
{
	uint64_t tag = cursor_uleb(file);
	unsigned wire_type = tag & 7;

	*field = (struct pprof_field){ 0 };
	if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
		field->number = cursor_uleb(file);
	else if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
		field->bytes = cursor_split(file, cursor_uleb(file));
	else if (wire_type == PROTOBUF_C_WIRE_TYPE_64BIT || wire_type == PROTOBUF_C_WIRE_TYPE_32BIT)
		cursor_take(file, wire_type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4);
	else
		return 0;
	if (tag > UINT32_MAX)
		return 0;
	field->descriptor = protobuf_c_message_descriptor_get_field(&pprof__profile__descriptor, tag >> 3);
	return !field->descriptor || fits_descriptor(field->descriptor, wire_type) ? tag >> 3 : 0;
}

/* Letters and blank lines are valid tags too, but text has none of the low bytes that are the tags within items. */
bool pprof_fields_plausible(const void *bytes, size_t size)
{
	struct cursor file = cursor_over(bytes, size);
	struct pprof_field field;
	size_t count = 0;

	for (; count < FIELDS_TO_JUDGE && cursor_left(&file); count++) {
		unsigned number = next_field(&file, &field);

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

static struct error *visit_field(struct pprof_field *field, const struct pprof_visitor *visitor, void *context)
{
	struct item_memory memory;
	ProtobufCAllocator allocator = { allocate, release, &memory };

	memory.used = 0;
	if (field->descriptor->type != PROTOBUF_C_TYPE_MESSAGE)
		return visitor->visit(context, field);
	if (field->bytes.size > LIMIT_PPROF_ITEM_BYTES)
		return error_new("a %s is larger than the limit of %u MiB: check that this is a profile",
				 visitor->field, LIMIT_PPROF_ITEM_BYTES >> 20);
	field->message = protobuf_c_message_unpack(field->descriptor->descriptor, &allocator, field->bytes.size,
						   field->bytes.data);
	if (!field->message)
		return error_new("a %s is damaged" AGAIN, visitor->field);
	struct error *error = visitor->visit(context, field);
	protobuf_c_message_free_unpacked(field->message, &allocator);
	return error;
}

/* From the first item of a field to the end of its last. */
struct field_extent {
	size_t start, end;
};

static struct error *find_extents(struct cursor file, struct field_extent *extents)
{
	struct pprof_field field;

	while (cursor_left(&file)) {
		size_t at = file.at;
		unsigned number = next_field(&file, &field);

		if (file.failed || !number)
			return error_new("byte %zu: the pprof data is %s" AGAIN, at,
					 file.failed ? "truncated" : "damaged");
		if (!field.descriptor)
			continue;
		struct field_extent *extent = &extents[field.descriptor - pprof__profile__descriptor.fields];
		*extent = (struct field_extent){ extent->end ? extent->start : at, file.at };
	}
	return NULL;
}

struct error *pprof_fields_visit(struct cursor file, const struct pprof_visitor *visitors, size_t count, void *context)
{
	AUTO_FREE struct field_extent *extents = mem_array(pprof__profile__descriptor.n_fields, sizeof(*extents));
	struct pprof_field field;

	TRY(find_extents(file, extents));
	for (const struct pprof_visitor *visitor = visitors; visitor < visitors + count; visitor++) {
		const ProtobufCFieldDescriptor *wanted =
			protobuf_c_message_descriptor_get_field_by_name(&pprof__profile__descriptor, visitor->field);
		struct field_extent extent = extents[wanted - pprof__profile__descriptor.fields];

		cursor_seek(&file, extent.start);
		for (size_t at; (at = file.at) < extent.end;) {
			next_field(&file, &field);
			if (field.descriptor == wanted)
				TRY(error_wrap(visit_field(&field, visitor, context), "byte %zu", at));
		}
	}
	return NULL;
}
