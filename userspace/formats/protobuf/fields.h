/* Walks the top level of a protobuf message, and has protobuf-c unpack one item at a time. Unpacking it whole would
 * take many times its size, and would not tell where it is damaged. */
#pragma once

#include "base/cursor.h"
#include "formats/input/reading.h"

#include <protobuf-c/protobuf-c.h>

#define PROTOBUF_AGAIN ": copy or write the file again"

struct protobuf_field {
	const ProtobufCFieldDescriptor *descriptor; /* NULL for a field that the .proto file leaves out */
	uint64_t number; /* the value of an integer */
	struct cursor bytes; /* the value of anything else */
	void *message; /* for a field that holds a message; valid during the visit */
};

/* Returns the field's number, or 0 for what no such message has. Bytes that end within it leave `file->failed` set. */
unsigned protobuf_next_field(const ProtobufCMessageDescriptor *type, struct cursor *file, struct protobuf_field *field);

struct protobuf_visitor {
	const char *field; /* its name in the .proto file */
	struct error *(*visit)(void *context, const struct protobuf_field *field);
};

/* Visits each item of one field after another. An error begins with the position of the item. */
MUST_USE struct error *protobuf_visit(const ProtobufCMessageDescriptor *type, struct cursor file,
				      const struct protobuf_visitor *visitors, size_t count, void *context);

/* Fields come in any order, so a file must be held whole. */
MUST_USE struct error *protobuf_read_whole(struct reading *reading, const char *format, struct byte_vec *bytes);
