/* The parsers for the kinds of value that options take. */
#include "base/memory.h"
#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

struct error *option_flag(const struct option_row *row, const char *text, void *field)
{
	*(bool *)field = true;
	return NULL;
}

struct error *option_string(const struct option_row *row, const char *text, void *field)
{
	*(const char **)field = text;
	return NULL;
}

struct error *option_strings(const struct option_row *row, const char *text, void *field)
{
	struct string_vec *strings = field;

	vec_push(strings, text);
	return NULL;
}

struct error *option_list(const struct option_row *row, const char *text, void *field)
{
	return option_strings(row, text, field);
}

struct error *option_choice(const struct option_row *row, const char *text, void *field)
{
	const char *choice = row->value;

	for (int position = 0; *choice; position++) {
		size_t size = strcspn(choice, "|");

		if (size == strlen(text) && strncmp(choice, text, size) == 0) {
			*(int *)field = position;
			return NULL;
		}
		choice += size + (choice[size] == '|');
	}
	return error_new("'%s' is not one of %s", text, row->value);
}

/* Returns what follows the digits, or NULL. */
static const char *read_whole(const char *text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

static const char *read_decimal(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end == text || !isfinite(*value) || *value < 0 ? NULL : end;
}

struct error *option_count(const struct option_row *row, const char *text, void *field)
{
	const char *end = read_whole(text, field);

	return end && !*end ? NULL : error_new("'%s' is not a whole number", text);
}

struct error *option_positive(const struct option_row *row, const char *text, void *field)
{
	TRY(option_count(row, text, field));
	return *(uint64_t *)field ? NULL : error_new("give 1 or more, not 0");
}

struct error *option_number(const struct option_row *row, const char *text, void *field)
{
	const char *end = read_decimal(text, field);

	return end && (!*end || strcmp(end, "%") == 0) ? NULL : error_new("'%s' is not a number of 0 or more", text);
}

static struct error *read_time(const char *text, double least, uint64_t *field)
{
	static const struct {
		const char *name;
		double nanoseconds;
	} units[] = { { "", 1e9 },  { "ns", 1 },   { "us", 1e3 },   { "µs", 1e3 },   { "ms", 1e6 },
		      { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 } };
	double value;
	const char *end = read_decimal(text, &value);

	for (size_t i = 0; end && i < ARRAY_LEN(units); i++) {
		double nanoseconds = round(value * units[i].nanoseconds);

		if (strcmp(end, units[i].name) == 0 && nanoseconds >= least && nanoseconds < 4e18) {
			*field = (uint64_t)nanoseconds;
			return NULL;
		}
	}
	return error_new("'%s' is not a length of time: write 10 (seconds), 500ms or 2m", text);
}

struct error *option_duration(const struct option_row *row, const char *text, void *field)
{
	return read_time(text, 1, field);
}

struct error *option_offset(const struct option_row *row, const char *text, void *field)
{
	return read_time(text, 0, field);
}

struct error *option_size(const struct option_row *row, const char *text, void *field)
{
	static const char prefixes[] = "KMGT";
	double value;
	const char *end = read_decimal(text, &value);
	const char *prefix = end && *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;

	if (prefix) {
		value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
		end += 1 + (end[1] == 'i');
	}
	if (!end || (*end && strcasecmp(end, "B") != 0) || value < 1 || value > 1e16)
		return error_new("'%s' is not a size: write 256M or 2G", text);
	*(uint64_t *)field = (uint64_t)value;
	return NULL;
}

struct error *option_ids(const struct option_row *row, const char *text, void *field)
{
	struct u32_vec *ids = field;

	/* Spaces and newlines separate too, as pidof and pgrep print them. */
	for (const char *at = text;;) {
		uint64_t id;

		at = read_whole(at, &id);
		if (!at || !id || id > INT32_MAX)
			return error_new("'%s' is not a list of IDs: write 812 or 812,815", text);
		vec_push(ids, (uint32_t)id);
		at += strspn(at, ", \n");
		if (!*at)
			return NULL;
	}
}
