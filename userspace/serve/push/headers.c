#include "serve/push/headers.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NAME_CHARACTERS "!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { MOST_BYTES = 64 << 10 };

static struct error *add_line(struct headers *headers, char *line)
{
	static const char *const ours[] = { "Content-Length", "Content-Type", "Content-Encoding", "Transfer-Encoding",
					    "Connection" };
	size_t size = strlen(line);

	while (size && (line[size - 1] == ' ' || line[size - 1] == '\t'))
		line[--size] = '\0';
	if (!*line || *line == '#')
		return NULL;
	char *end = line + strspn(line, NAME_CHARACTERS);
	char *value = end + strspn(end, " \t");
	if (end == line || *value != ':')
		return error_new("write it as 'Name: value'");
	value += 1 + strspn(value + 1, " \t");
	*end = '\0';
	for (const char *at = value; *at; at++) {
		if ((*at < ' ' && *at != '\t') || *at > '~')
			return error_new("its value has a character that is not printable ASCII");
	}
	for (size_t i = 0; i < ARRAY_LEN(ours); i++) {
		if (strcasecmp(line, ours[i]) == 0)
			return error_new("flametap sets %s itself", ours[i]);
	}
	vec_push(headers, { mem_string(line), mem_string(value) });
	return NULL;
}

struct error *headers_read(FILE *file, struct headers *headers)
{
	AUTO_FREE char *text = mem_alloc(MOST_BYTES + 2);
	size_t size = fread(text, 1, MOST_BYTES + 1, file);
	char *rest = text + (text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

	if (ferror(file))
		return error_new("%s", strerror(errno));
	if (size > MOST_BYTES || strlen(text) < size)
		return error_new("it must be text in ASCII or UTF-8, of up to %d KiB", MOST_BYTES >> 10);
	for (size_t number = 1; rest; number++) {
		const char *end = rest + strcspn(rest, "\r\n");
		bool ends_with_both = text_starts_with(end, "\r\n");
		char *line = strsep(&rest, "\r\n");

		rest = ends_with_both ? rest + 1 : rest;
		TRY(error_wrap(add_line(headers, line + strspn(line, " \t")), "line %zu", number));
	}
	return NULL;
}

void headers_deinit(struct headers *headers)
{
	vec_each (header, headers) {
		free(header->name);
		free(header->value);
	}
	vec_free(headers);
}
