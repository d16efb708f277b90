#include "formats/input/json_reader.h"

#include <inttypes.h>
#include <math.h>
#include <yajl/yajl_parse.h>

/* A rule, and the struct of the table that it is in. */
struct target {
	const struct json_rule *rule; /* NULL for a value that is skipped */
	char *base;
};

struct parser {
	struct reading *reading;
	yajl_handle yajl;
	struct VEC(struct target) open; /* the objects and arrays that we are in */
	struct target next; /* for the next value */
	struct u32_vec *indices; /* set within JSON_INDICES, which is nearly all of a large file */
	struct error *error;
	bool progressed;
	size_t idle_bytes;
	size_t line, column;
};

static int go_on_unless(struct parser *parser, struct error *error)
{
	parser->error = error;
	return !error;
}

static bool in_list_of_numbers(const struct parser *parser)
{
	const struct json_rule *rule = parser->open.len ? vec_last(&parser->open).rule : NULL;

	return rule && (rule->type == JSON_INDICES || rule->type == JSON_NUMBERS);
}

static int refuse_type(struct parser *parser)
{
	static const char *const kinds[] = {
		[JSON_OBJECT] = "an object",
		[JSON_ARRAY] = "an array",
		[JSON_STRING] = "a string",
		[JSON_BOOL] = "true or false",
		[JSON_NUMBER] = "a number within 1e60",
		[JSON_UINT64] = "a whole number that is not negative",
		[JSON_INDICES] = "an array of whole numbers that are not negative",
		[JSON_NUMBERS] = "an array of numbers within 1e60",
	};
	const struct json_rule *rule = parser->next.rule;
	const char *key = rule->key;

	for (size_t level = parser->open.len; !key && level-- > 0;)
		key = parser->open.items[level].rule->key;
	return go_on_unless(parser, error_new("%s\"%s\" must be %s: export the profile again",
					      rule->key ? "" : "each item of ", key ? key : "", kinds[rule->type]));
}

static bool may_skip(const struct parser *parser)
{
	return parser->next.rule->is_loose && !in_list_of_numbers(parser);
}

static int call(struct parser *parser, json_handler *handler, void *base)
{
	return !handler || go_on_unless(parser, handler(parser->reading, base));
}

static void *field_of(struct target target)
{
	return target.base + target.rule->offset;
}

static int store(struct parser *parser, enum json_type type, const void *value, size_t size)
{
	parser->progressed = true;
	if (!parser->next.rule)
		return true;
	if (parser->next.rule->type != type)
		return may_skip(parser) || refuse_type(parser);
	memcpy(field_of(parser->next), value, size);
	return call(parser, parser->next.rule->after, parser->next.base);
}

static int on_null(void *context)
{
	struct parser *parser = context;

	parser->progressed = true;
	if (in_list_of_numbers(parser) && parser->next.rule->is_loose) {
		vec_push((struct double_vec *)field_of(parser->next), -1);
		return true;
	}
	return !parser->next.rule || (parser->next.rule->key && !in_list_of_numbers(parser)) || refuse_type(parser);
}

static int on_bool(void *context, int value)
{
	return store(context, JSON_BOOL, &(bool){ value }, sizeof(bool));
}

static int on_string(void *context, const unsigned char *bytes, size_t size)
{
	struct parser *parser = context;
	string_id text = 0;

	if (parser->next.rule &&
	    !go_on_unless(parser, reading_add_name(parser->reading, (const char *)bytes, size, &text)))
		return false;
	return store(parser, JSON_STRING, &text, sizeof(text));
}

static bool parse_whole(const char *text, size_t size, uint64_t *value)
{
	*value = 0;
	for (size_t i = 0; i < size; i++) {
		unsigned digit = (unsigned)(text[i] - '0');

		if (digit > 9 || __builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return true;
}

static double parse_double(const char *text, size_t size)
{
	char copy[400];

	if (size >= sizeof(copy))
		return INFINITY;
	memcpy(copy, text, size);
	copy[size] = '\0';
	return strtod(copy, NULL);
}

__attribute__((noinline)) static int store_number(struct parser *parser, const char *text, size_t size)
{
	enum json_type type = parser->next.rule->type;
	uint64_t whole;
	bool is_whole = parse_whole(text, size, &whole);
	double value = is_whole ? (double)whole : parse_double(text, size);

	/* A tool such as jq may have rewritten a whole number with an exponent. */
	if (!is_whole && value >= 0 && value < 0x1p64 && value == floor(value)) {
		whole = (uint64_t)value;
		is_whole = true;
	}
	if (type == JSON_STRING && parser->next.rule->is_loose) {
		char plain[24];

		return is_whole ? on_string(parser, (unsigned char *)plain,
					    (size_t)snprintf(plain, sizeof(plain), "%" PRIu64, whole))
				: on_string(parser, (const unsigned char *)text, size);
	}
	if (fabs(value) > LIMIT_VALUE)
		return refuse_type(parser);
	if (parser->indices && is_whole && whole <= UINT32_MAX)
		vec_push(parser->indices, (uint32_t)whole);
	else if (type == JSON_NUMBERS && in_list_of_numbers(parser))
		vec_push((struct double_vec *)field_of(parser->next), value);
	else if (type == JSON_UINT64 && is_whole)
		return store(parser, JSON_UINT64, &whole, sizeof(whole));
	else
		return store(parser, JSON_NUMBER, &value, sizeof(value));
	return true;
}

/* Nearly every number is a frame's position. Nine digits cannot overflow. */
static int on_number(void *context, const char *text, size_t size)
{
	struct parser *parser = context;
	struct u32_vec *indices = parser->indices;
	uint32_t index = 0;
	size_t at = 0;

	parser->progressed = true;
	if (!indices || size > 9 || indices->len == indices->capacity)
		return !parser->next.rule || store_number(parser, text, size);
	for (; at < size && text[at] >= '0' && text[at] <= '9'; at++)
		index = index * 10 + (uint32_t)(text[at] - '0');
	if (at < size)
		return store_number(parser, text, size);
	indices->items[indices->len++] = index;
	return true;
}

/* Within an array, every value has the same rule. Within an object, the key will tell. */
static void expect_item(struct parser *parser)
{
	struct target parent = parser->open.len ? vec_last(&parser->open) : (struct target){ 0 };
	enum json_type type = parent.rule ? parent.rule->type : JSON_END;

	parser->indices = type == JSON_INDICES ? field_of(parent) : NULL;
	parser->next = type == JSON_ARRAY ? (struct target){ parent.rule->children, field_of(parent) } : parent;
}

static int open_container(struct parser *parser, bool is_object)
{
	const struct json_rule *rule = parser->next.rule;

	parser->progressed = true;
	if (parser->open.len == LIMIT_JSON_NESTING)
		return go_on_unless(parser, error_new("it nests deeper than the limit of %u levels: check that this is "
						      "a profile",
						      LIMIT_JSON_NESTING));
	if (rule) {
		bool wants_array = rule->type == JSON_ARRAY || rule->type == JSON_INDICES || rule->type == JSON_NUMBERS;
		bool fits = (is_object ? rule->type == JSON_OBJECT : wants_array) && !in_list_of_numbers(parser);

		if (!fits && !may_skip(parser))
			return refuse_type(parser);
		if (!fits)
			parser->next.rule = NULL;
		else if (!call(parser, rule->before, parser->next.base))
			return false;
	}
	vec_push(&parser->open, parser->next);
	expect_item(parser);
	return true;
}

static int on_object(void *context)
{
	return open_container(context, true);
}

static int on_array(void *context)
{
	return open_container(context, false);
}

static int on_close(void *context)
{
	struct parser *parser = context;
	struct target closed = parser->open.items[--parser->open.len];

	expect_item(parser);
	return !closed.rule || call(parser, closed.rule->after, closed.base);
}

static const struct json_rule *find_rule(const struct json_rule *rule, const unsigned char *key, size_t size)
{
	for (; rule->type != JSON_END; rule++) {
		if (size && rule->key && (unsigned char)*rule->key == *key && strlen(rule->key) == size &&
		    memcmp(rule->key, key, size) == 0)
			return rule;
	}
	return NULL;
}

static int on_key(void *context, const unsigned char *key, size_t size)
{
	struct parser *parser = context;
	struct target object = vec_last(&parser->open);

	parser->next = (struct target){ 0 };
	if (!object.rule)
		return true;
	const struct json_rule *rule = object.rule->children;
	char *base = field_of(object);
	parser->next = (struct target){ find_rule(rule, key, size), base };
	for (; !parser->next.rule && rule->type != JSON_END; rule++) {
		if (rule->type == JSON_INCLUDE)
			parser->next = (struct target){ find_rule(rule->children, key, size), base + rule->offset };
	}
	if (parser->next.rule && parser->next.rule->is_address && !parser->reading->request->addresses)
		parser->next.rule = NULL;
	return true;
}

/* YAJL does not check its allocations. */
static void *yajl_resize(void *context, void *old, size_t size)
{
	return mem_resize(old, size, 1);
}

static void *yajl_allocate(void *context, size_t size)
{
	return mem_alloc(size);
}

static void yajl_release(void *context, void *memory)
{
	free(memory);
}

static void advance(struct parser *parser, const char *bytes, size_t size)
{
	for (const char *end; (end = memchr(bytes, '\n', size));) {
		parser->line++;
		parser->column = 0;
		size -= (size_t)(end + 1 - bytes);
		bytes = end + 1;
	}
	parser->column += size;
}

static struct error *syntax_error(struct parser *parser)
{
	AUTO_FREE char *text = (char *)yajl_get_error(parser->yajl, 0, NULL, 0);
	const char *cause = strstr(text, ": ") ? strstr(text, ": ") + 2 : text;

	return error_new("the JSON is invalid (%.*s): export the profile again", (int)strcspn(cause, ".\n"), cause);
}

static struct error *feed(struct parser *parser, struct text_span chunk)
{
	parser->progressed = false;
	if (yajl_parse(parser->yajl, (unsigned char *)chunk.bytes, chunk.size) != yajl_status_ok) {
		size_t consumed = yajl_get_bytes_consumed(parser->yajl);

		advance(parser, chunk.bytes, consumed < chunk.size ? consumed : chunk.size);
		return parser->error ? parser->error : syntax_error(parser);
	}
	advance(parser, chunk.bytes, chunk.size);
	parser->idle_bytes = parser->progressed ? 0 : parser->idle_bytes + chunk.size;
	if (parser->idle_bytes > LIMIT_JSON_TOKEN_BYTES)
		return error_new("a value is longer than the limit of %u MiB: check that this is a profile",
				 LIMIT_JSON_TOKEN_BYTES >> 20);
	return NULL;
}

static struct error *parse(struct reading *reading, const struct text_span *bytes, const struct json_rule *top,
			   void *base)
{
	static const yajl_callbacks callbacks = { on_null,   on_bool, NULL,	NULL,	  on_number, on_string,
						  on_object, on_key,  on_close, on_array, on_close };
	yajl_alloc_funcs allocator = { yajl_allocate, yajl_resize, yajl_release };
	struct parser parser = { reading, .next = { top, base }, .line = 1 };
	struct text_span chunk;

	parser.yajl = yajl_alloc(&callbacks, &allocator, &parser);
	/* Names are bytes. */
	yajl_config(parser.yajl, yajl_dont_validate_strings, 1);
	yajl_config(parser.yajl, yajl_allow_comments, 1);
	struct error *error = bytes ? feed(&parser, *bytes) : NULL;
	while (!bytes && !error && source_chunk(&reading->source, &chunk))
		error = feed(&parser, chunk);
	bool lacks_only_bracket = top->type == JSON_ARRAY && parser.open.len == 1;
	if (!error && !lacks_only_bracket && yajl_complete_parse(parser.yajl) != yajl_status_ok)
		error = parser.error ? parser.error : error_new("the JSON is truncated: copy or write the file again");
	yajl_free(parser.yajl);
	vec_free(&parser.open);
	return error_wrap(error, "line %zu, column %zu", parser.line, parser.column);
}

#define TOP_LEVEL(rules) (&(const struct json_rule){ "the top level", JSON_OBJECT, 0, rules })

struct error *json_read_source(struct reading *reading, const struct json_rule *rules, void *base)
{
	return parse(reading, NULL, TOP_LEVEL(rules), base);
}

struct error *json_read_list(struct reading *reading, const struct json_rule *rule, void *base)
{
	return parse(reading, NULL, rule, base);
}

struct error *json_read_bytes(struct reading *reading, struct text_span bytes, const struct json_rule *rules,
			      void *base)
{
	return parse(reading, &bytes, TOP_LEVEL(rules), base);
}
