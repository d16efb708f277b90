/* The tables of an OTLP message that is being written. Each thing is added once, and gives its position. */
#pragma once

#include "profile/profile.h"

#include <otlp.pb-c.h>

struct dictionary {
	const struct profile *profile;
	bool has_our_fields;
	struct byte_vec bytes; /* of a Dictionary */
	struct interner items[8]; /* by the number of their field: each as it is packed */
	struct interner runs; /* of frames */
	struct u32_vec location_of_run;
	uint32_t *stacks; /* for each of the profile's, or 0 */
	struct byte_vec packed;
};

struct dictionary dictionary_init(const struct profile *profile, bool has_our_fields);
void dictionary_deinit(struct dictionary *dictionary);

uint32_t dictionary_text(struct dictionary *dictionary, const char *text);
/* The value is `text`, or `number` if that is NULL. */
uint32_t dictionary_attribute(struct dictionary *dictionary, const char *key, const char *text, int64_t number);
uint32_t dictionary_stack(struct dictionary *dictionary, uint32_t number);

/* Messages that follow each other merge, so this adds the fields of `message` to the one in `bytes`. */
void otlp_append(struct byte_vec *bytes, const void *message);

static inline ProtobufCBinaryData otlp_bytes(const struct byte_vec *bytes)
{
	return (ProtobufCBinaryData){ bytes->len, (uint8_t *)bytes->items };
}
