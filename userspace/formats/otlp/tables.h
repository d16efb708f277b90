/* The dictionary of an OTLP message that is being read, in the profile's terms. */
#pragma once

#include "formats/input/reading.h"
#include "formats/protobuf/fields.h"

#include <otlp.pb-c.h>

struct otlp_attribute {
	string_id key, text;
	uint32_t number;
};

struct otlp_tables {
	struct reading *reading;
	bool is_ours;
	struct u32_vec strings, stacks;
	struct VEC(struct otlp_attribute) attributes;
	struct VEC(struct otlp_mapping) mappings;
	struct VEC(struct frame) functions;
	struct u32_vec location_frames; /* innermost first */
	struct VEC(size_t) location_ends;
	struct u32_vec scratch;
};

/* The caller has set the first two fields. */
MUST_USE struct error *otlp_tables_read(struct otlp_tables *tables, struct cursor dictionary);
void otlp_tables_deinit(struct otlp_tables *tables);

/* An error unless `position` is below `count`. */
MUST_USE struct error *otlp_check_position(const char *kind, uint32_t position, size_t count);
MUST_USE struct error *otlp_find_string(const struct otlp_tables *tables, uint32_t position, string_id *text);
/* Sets the attribute's text and number. `value` may be NULL. */
MUST_USE struct error *otlp_read_value(const struct otlp_tables *tables, const Otlp__Value *value,
				       struct otlp_attribute *attribute);
