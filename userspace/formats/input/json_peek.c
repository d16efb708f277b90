/* Tells kinds of JSON apart by their keys, without parsing. */
#include "formats/input/json_reader.h"

static const char *skip_space(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
		at++;
	return at;
}

static const char *skip_comments(const char *at, const char *end)
{
	for (;;) {
		at = skip_space(at, end);
		if (end - at < 2 || at[0] != '/' || (at[1] != '/' && at[1] != '*'))
			return at;
		const char *close = at[1] == '/' ? "\n" : "*/";
		const char *found = memmem(at + 2, (size_t)(end - at - 2), close, strlen(close));
		if (!found)
			return end;
		at = found + strlen(close);
	}
}

bool json_starts_with_key(const struct source *source, const char *key)
{
	struct text_span start = source_peek(source);
	const char *end = start.bytes + start.size;
	const char *at = skip_comments(start.bytes, end);

	if (at == end || *at != '{')
		return false;
	/* PHP's folded stacks start with "{main}". */
	at = skip_comments(at + 1, end);
	if (at < end && *at != '"' && *at != '}')
		return false;
	if (!key)
		return true;
	AUTO_FREE char *quoted = mem_printf("\"%s\"", key);
	while ((at = memmem(at, (size_t)(end - at), quoted, strlen(quoted)))) {
		at = skip_space(at + strlen(quoted), end);
		if (at < end && *at == ':')
			return true;
	}
	return false;
}

bool json_starts_as_list(const struct source *source)
{
	struct text_span start = source_peek(source);
	const char *end = start.bytes + start.size;
	const char *at = skip_comments(start.bytes, end);

	if (at == end || *at != '[')
		return false;
	at = skip_comments(at + 1, end);
	return at < end && *at == '{';
}
