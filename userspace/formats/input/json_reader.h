/* Streams JSON into a struct, as a tree of rules directs. Keys with no rule and members that are null are skipped. */
#pragma once

#include "formats/input/reading.h"

enum json_type {
	JSON_END, /* ends a table of rules */
	JSON_OBJECT, /* `children` is a table of rules */
	JSON_ARRAY, /* `children` is the one rule for its items */
	JSON_INCLUDE, /* the table `children`, which includes no other, counts as part of this one */
	JSON_STRING, /* string_id in the profile */
	JSON_BOOL, /* bool */
	JSON_NUMBER, /* double */
	JSON_UINT64, /* uint64_t */
	JSON_INDICES, /* an array of whole numbers, appended to a struct u32_vec */
	JSON_NUMBERS, /* an array of numbers, appended to a struct double_vec */
};

struct double_vec VEC(double);

/* `base` is the struct of the table that the rule is in. */
typedef struct error *json_handler(struct reading *reading, void *base);

struct json_rule {
	const char *key;
	enum json_type type;
	size_t offset; /* of the field within the table's struct; with `children`, of their struct */
	const struct json_rule *children;
	json_handler *after; /* called when the value is complete, or NULL */
	json_handler *before; /* called when an object or array opens, or NULL */
	bool is_address; /* the key is skipped unless the request asks for addresses */
	bool is_loose; /* a number may stand for a string, a null in JSON_NUMBERS is -1, and other misfits are skipped
			*/
};

/* The rule for the items of an array of objects. */
#define JSON_EACH(offset, rules, ...) (&(const struct json_rule){ NULL, JSON_OBJECT, offset, rules, __VA_ARGS__ })

/* These read one object. An error begins with the line and column. */
MUST_USE struct error *json_read_source(struct reading *reading, const struct json_rule *rules, void *base);
MUST_USE struct error *json_read_bytes(struct reading *reading, struct text_span bytes, const struct json_rule *rules,
				       void *base);
/* Reads the array that `rule` describes. It may lack its last bracket, as the file of a program that was killed does.
 */
MUST_USE struct error *json_read_list(struct reading *reading, const struct json_rule *rule, void *base);

/* True if the source starts as a JSON object in whose first part `key`, unless it is NULL, occurs at any level. */
bool json_starts_with_key(const struct source *source, const char *key);
/* True if it starts as an array of objects. */
bool json_starts_as_list(const struct source *source);

/* For a line number or an ID: what is out of range is unknown, which is 0. */
static inline uint32_t json_to_u32(double value)
{
	return value > 0 && value <= UINT32_MAX ? (uint32_t)value : 0;
}
