/* The one JSON string encoder, and a writer that keeps track of commas. */
#pragma once

#include "base/output.h"

/* A quoted string that is valid UTF-8 whatever the bytes, and that cannot steer a terminal. */
void json_quote(struct output *out, const char *text);
/* The same with <, > and & escaped too, so that it can stand within a script element or CDATA. */
void json_quote_for_markup(struct output *out, const char *text);

/* Start with `struct json json = { out };`. A key is NULL for a value in an array, and is not escaped. */
struct json {
	struct output *out;
	bool needs_comma;
};

/* Starts a value that the caller writes to `out` itself. */
void json_key(struct json *json, const char *key);
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
/* Starts a new line before the next value. */
void json_break(struct json *json);
void json_string(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, double value);
void json_uint(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);
/* These write nothing for "" and 0. */
void json_string_if_any(struct json *json, const char *key, const char *text);
void json_number_if_any(struct json *json, const char *key, double value);
