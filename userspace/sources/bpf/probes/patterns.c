#include "sources/bpf/probes/patterns.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>

/* The last colon that is not half of C++'s "::", or NULL. */
static char *last_separator(char *text)
{
	for (size_t i = strlen(text); i-- > 0;) {
		if (text[i] == ':' && text[i + 1] != ':' && (i == 0 || text[i - 1] != ':'))
			return text + i;
	}
	return NULL;
}

static struct error *parse(struct probe_pattern *pattern)
{
	AUTO_FREE char *text = mem_string(pattern->text);
	char *colon = last_separator(text);

	if (colon && strcmp(colon, ":int") == 0) {
		pattern->is_int = true;
		*colon = '\0';
		colon = last_separator(text);
	}
	if (colon && text_starts_with(colon, ":arg") && isdigit((unsigned char)colon[4])) {
		pattern->argument = (unsigned)(colon[4] - '0');
		if (colon[5] || pattern->argument < 1 || pattern->argument > MOST_PROBED_ARGUMENT)
			return error_new("--count-calls %s: the argument must be arg1 to arg%d", pattern->text,
					 MOST_PROBED_ARGUMENT);
		*colon = '\0';
		colon = last_separator(text);
	}
	pattern->module = colon ? mem_copy(text, (size_t)(colon - text)) : NULL;
	pattern->glob = mem_string(colon ? colon + 1 : text);
	if (!*pattern->glob || (pattern->is_int && !pattern->argument))
		return error_new("--count-calls '%s': write FUNCTION, FILE:FUNCTION or FUNCTION:arg1", pattern->text);
	return NULL;
}

/* A comma within a C++ template's arguments separates nothing. */
static size_t pattern_length(const char *list)
{
	size_t length = 0;

	for (int depth = 0; list[length] && (list[length] != ',' || depth > 0); length++)
		depth += (strchr("<(", list[length]) != NULL) - (strchr(">)", list[length]) != NULL);
	return length;
}

struct error *probe_patterns_parse(const struct string_vec *lists, struct probe_pattern_vec *patterns)
{
	vec_each (list, lists) {
		const char *at = *list;

		do {
			size_t length = pattern_length(at);

			vec_push(patterns, { .text = mem_copy(at, length) });
			TRY(parse(&vec_last(patterns)));
			at += length;
		} while (*at++);
	}
	return NULL;
}

void probe_patterns_deinit(struct probe_pattern_vec *patterns)
{
	vec_each (pattern, patterns) {
		free(pattern->text);
		free(pattern->module);
		free(pattern->glob);
	}
	vec_free(patterns);
}

bool probe_pattern_fits_file(const struct probe_pattern *pattern, const char *path)
{
	if (!pattern->module)
		return true;
	const char *name = strchr(pattern->module, '/') ? path : basename(path);
	AUTO_FREE char *versioned = mem_printf("%s.*", pattern->module);
	return fnmatch(pattern->module, name, 0) == 0 || fnmatch(versioned, name, 0) == 0;
}

bool probe_pattern_fits_name(const struct probe_pattern *pattern, const char *name)
{
	return strcmp(pattern->glob, name) == 0 || fnmatch(pattern->glob, name, 0) == 0;
}
