/* Walks the top level of a pprof file, and has protobuf-c unpack one item at a time. Unpacking it whole would take
 * many times its size, and would not tell where it is damaged. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <protobuf-c/protobuf-c.h>

struct pprof_field {
	const ProtobufCFieldDescriptor *descriptor; /* NULL for a field that pprof.proto leaves out */
	uint64_t number; /* the value of a varint */
	struct cursor bytes; /* the value of anything else */
	void *message; /* for a field that holds a message; valid during the visit */
};

/* True if the bytes are a profile, or the start of one. */
bool pprof_fields_plausible(const void *bytes, size_t size);

struct pprof_visitor {
	const char *field; /* its name in pprof.proto */
	struct error *(*visit)(void *context, const struct pprof_field *field);
};

/* Visits each item of one field after another. An error begins with the position of the item. */
MUST_USE struct error *pprof_fields_visit(struct cursor file, const struct pprof_visitor *visitors, size_t count,
					  void *context);
