/* perf-PID.map: lines of "START SIZE NAME", with the numbers in hexadecimal. The JVM writes them with 0x. */
#include "base/memory.h"
#include "runtimes/perfmap/readers.h"

#include <ctype.h>

enum { CHUNK = 64 << 10 };

/* Steps over a number and the blanks that must follow it. */
static bool parse_number(const char **at, const char *end, uint64_t *value)
{
	const char *text = *at;

	if (end - text > 2 && text[0] == '0' && text[1] == 'x')
		text += 2;
	const char *digits = text;
	for (*value = 0; text < end && isxdigit((unsigned char)*text); text++) {
		if (*value >> 60)
			return false;
		*value = *value << 4 | (uint64_t)(*text <= '9' ? *text - '0' : (*text | 0x20) - 'a' + 10);
	}
	*at = text;
	while (*at < end && isblank((unsigned char)**at))
		++*at;
	return text > digits && *at > text;
}

/* Other lines are skipped: V8 writes the line breaks in a regular expression as they are. */
static void parse_line(const char *line, const char *end, struct interval written, struct code_map *map)
{
	uint64_t start, size;

	if (end > line && end[-1] == '\r')
		end--;
	if (parse_number(&line, end, &start) && parse_number(&line, end, &size))
		code_map_add(map, start, size, written, line, strnlen(line, (size_t)(end - line)));
}

/* Returns the number of bytes used. */
static size_t parse_chunk(const char *chunk, size_t size, struct jit_position *position, struct code_map *map)
{
	const char *line = chunk, *end;

	for (; (end = memchr(line, '\n', size - (size_t)(line - chunk))); line = end + 1) {
		if (!position->in_long_line)
			parse_line(line, end, position->written, map);
		position->in_long_line = false;
	}
	if (line > chunk || size < CHUNK)
		return (size_t)(line - chunk);
	if (!position->in_long_line)
		parse_line(chunk, chunk + size, position->written, map);
	position->in_long_line = true;
	return size;
}

bool perf_map_read(int fd, uint64_t size, struct jit_position *position, struct code_map *map)
{
	AUTO_FREE char *chunk = mem_resize(NULL, CHUNK, 1);

	while (position->offset < size && !map->full) {
		uint64_t left = size - position->offset;
		ssize_t got = wary_read(fd, chunk, left < CHUNK ? left : CHUNK, position->offset);
		size_t used = got > 0 ? parse_chunk(chunk, (size_t)got, position, map) : 0;

		if (!used)
			break;
		position->offset += used;
	}
	return true;
}
