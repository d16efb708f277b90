#include "report/category_set.h"

#include "base/interner.h"

#include <fnmatch.h>
#include <yajl/yajl_parse.h>

#define EXAMPLE "write {\"category\": [\"function\", \"glob*\"]}"

struct glob {
	const char *pattern;
	const char *literal; /* its first run of plain bytes, which a match must hold */
	size_t literal_size;
	uint32_t category, number;
};

struct category_set {
	struct interner names; /* the category's number plus 1 */
	struct interner patterns;
	struct u32_vec category_of_pattern; /* for the pattern's number less 1 */
	struct VEC(struct glob) globs;
};

struct category_set *category_set_create(void)
{
	return mem_alloc(sizeof(struct category_set));
}

void category_set_destroy(struct category_set *set)
{
	if (!set)
		return;
	interner_deinit(&set->names);
	interner_deinit(&set->patterns);
	vec_free(&set->category_of_pattern);
	vec_free(&set->globs);
	free(set);
}

void category_set_add(struct category_set *set, const char *category, const char *pattern)
{
	uint32_t number = interner_add_string(&set->names, *category ? category : "(unnamed)") - 1;
	uint32_t id = interner_add_string(&set->patterns, pattern);

	if (id <= set->category_of_pattern.len)
		return;
	vec_push(&set->category_of_pattern, number);
	pattern = interner_string(&set->patterns, id);
	const char *literal = pattern + strspn(pattern, "*?");
	if (strpbrk(pattern, "*?["))
		vec_push(&set->globs, { pattern, literal, strcspn(literal, "*?[\\"), number, id - 1 });
}

size_t category_set_count(const struct category_set *set)
{
	return interner_count(&set->names) - 1;
}

const char *category_set_name(const struct category_set *set, uint32_t category)
{
	return interner_string(&set->names, category + 1);
}

/* fnmatch() is slow, and a large profile has many names. */
static bool could_match(const struct glob *glob, const char *name, size_t size)
{
	if (glob->literal != glob->pattern)
		return memmem(name, size, glob->literal, glob->literal_size);
	return !glob->literal_size ||
	       (*name == *glob->literal && strncmp(name, glob->literal, glob->literal_size) == 0);
}

uint32_t category_set_match(const struct category_set *set, const char *function)
{
	size_t size = strlen(function);
	uint32_t id = interner_find(&set->patterns, function, size);

	if (id && id != INTERNER_ABSENT)
		return set->category_of_pattern.items[id - 1];
	vec_each (glob, &set->globs) {
		if (could_match(glob, function, size) && fnmatch(glob->pattern, function, 0) == 0)
			return glob->category;
	}
	return CATEGORY_NONE;
}

size_t category_set_pattern_count(const struct category_set *set)
{
	return set->category_of_pattern.len;
}

const char *category_set_pattern(const struct category_set *set, size_t pattern)
{
	return interner_string(&set->patterns, (uint32_t)pattern + 1);
}

void category_set_mark(const struct category_set *set, const char *function, bool *marks)
{
	size_t size = strlen(function);
	uint32_t id = interner_find(&set->patterns, function, size);

	if (id && id != INTERNER_ABSENT)
		marks[id - 1] = true;
	vec_each (glob, &set->globs) {
		if (!marks[glob->number] && could_match(glob, function, size))
			marks[glob->number] = fnmatch(glob->pattern, function, 0) == 0;
	}
}

struct parser {
	struct category_set *set;
	char *category;
	int depth;
};

static int refuse(void *parser)
{
	return false;
}

static int refuse_boolean(void *parser, int value)
{
	return false;
}

static int refuse_number(void *parser, const char *text, size_t size)
{
	return false;
}

/* A lone name stands for a list of one. */
static int on_string(void *opaque, const unsigned char *text, size_t size)
{
	struct parser *parser = opaque;
	AUTO_FREE char *pattern = mem_copy(text, size);

	if (parser->depth)
		category_set_add(parser->set, parser->category, pattern);
	return parser->depth;
}

static int on_key(void *opaque, const unsigned char *text, size_t size)
{
	struct parser *parser = opaque;

	free(parser->category);
	parser->category = mem_copy(text, size);
	category_set_add(parser->set, parser->category, NULL);
	return true;
}

static int on_object(void *parser)
{
	return ((struct parser *)parser)->depth++ == 0;
}

static int on_array(void *parser)
{
	return ((struct parser *)parser)->depth++ == 1;
}

static int on_end(void *parser)
{
	((struct parser *)parser)->depth--;
	return true;
}

static struct error *explain(yajl_handle handle, yajl_status status, const struct parser *parser, size_t line)
{
	if (status == yajl_status_client_canceled && parser->category)
		return error_new("line %zu: '%s' is not a list of names: " EXAMPLE, line, parser->category);
	if (status == yajl_status_client_canceled)
		return error_new("line %zu: it is not a JSON object: " EXAMPLE, line);
	char *cause = mem_check(yajl_get_error(handle, 0, NULL, 0));
	size_t size = strcspn(cause, "\n");
	struct error *error =
		error_new("line %zu: %.*s: " EXAMPLE, line, (int)(size - (size && cause[size - 1] == '.')), cause);
	yajl_free_error(handle, (unsigned char *)cause);
	return error;
}

struct error *category_set_parse(const char *json, size_t size, struct category_set **set)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = refuse,
		.yajl_boolean = refuse_boolean,
		.yajl_number = refuse_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_end,
		.yajl_start_array = on_array,
		.yajl_end_array = on_end,
	};
	struct parser parser = { category_set_create() };
	yajl_handle handle = mem_check(yajl_alloc(&callbacks, NULL, &parser));
	struct error *error = NULL;
	size_t line = 1;

	yajl_config(handle, yajl_allow_comments, 1);
	yajl_status status = yajl_parse(handle, (const unsigned char *)json, size);
	size_t consumed = status == yajl_status_ok ? size : yajl_get_bytes_consumed(handle);
	if (status == yajl_status_ok)
		status = yajl_complete_parse(handle);
	for (size_t i = 0; i + 1 < consumed && i < size; i++)
		line += json[i] == '\n';
	if (status == yajl_status_ok)
		*set = TAKE(parser.set);
	else
		error = explain(handle, status, &parser, line);
	yajl_free(handle);
	category_set_destroy(parser.set);
	free(parser.category);
	return error;
}
