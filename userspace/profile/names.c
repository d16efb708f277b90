#include "profile/names.h"

#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <wctype.h>

enum { MAX_SUGGESTIONS = 3, MAX_COMPARED = 64, FAR = 1000 };

static bool is_ascii(const char *text)
{
	while (*text && (unsigned char)*text < 0x80)
		text++;
	return !*text;
}

static bool begins_with_folded(const char *text, const char *part, locale_t locale)
{
	while (*part) {
		if (!*text || towlower_l(text_next(&text), locale) != towlower_l(text_next(&part), locale))
			return false;
	}
	return true;
}

bool names_contain(const char *text, const char *part)
{
	if (strcasestr(text, part))
		return true;
	if (is_ascii(part) || is_ascii(text))
		return false;
	locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (!locale)
		return false;
	while (*text && !begins_with_folded(text, part, locale))
		text_next(&text);
	freelocale(locale);
	return *text;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Levenshtein's distance, in any case. Neither text is longer than MAX_COMPARED. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t size = strlen(b);
	size_t row[MAX_COMPARED + 1];

	for (size_t j = 0; j <= size; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= size; j++) {
			size_t replaced = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));

			diagonal = row[j];
			row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
		}
	}
	return row[size];
}

/* A slip of the keys comes first, then a name that holds the wanted one, the shorter the better. */
static size_t remoteness(const char *name, const char *wanted)
{
	size_t size = strlen(name);
	size_t wanted_size = strlen(wanted);
	size_t allowed = wanted_size / 4 + 1;

	if (size <= MAX_COMPARED && wanted_size <= MAX_COMPARED && size <= wanted_size + allowed) {
		size_t distance = edit_distance(name, wanted);

		if (distance <= allowed)
			return distance;
	}
	return strcasestr(name, wanted) ? smaller(size, FAR - 1) : FAR;
}

struct suggestion {
	size_t remoteness;
	const char *name;
};

static int compare_suggestions(const void *left, const void *right)
{
	const struct suggestion *a = left;
	const struct suggestion *b = right;

	return a->remoteness != b->remoteness ? COMPARE(a->remoteness, b->remoteness) : strcmp(a->name, b->name);
}

char *names_suggest(const struct string_vec *names, const char *wanted)
{
	AUTO_VEC struct VEC(struct suggestion) near = { 0 };

	vec_each (name, names) {
		size_t distance = remoteness(*name, wanted);

		if (distance < FAR)
			vec_push(&near, { distance, *name });
	}
	if (!near.len)
		return NULL;
	vec_sort(&near, compare_suggestions);
	size_t count = smaller(near.len, MAX_SUGGESTIONS);
	char *advice = mem_printf("did you mean '%s'", near.items[0].name);
	for (size_t i = 1; i < count; i++) {
		AUTO_FREE char *start = advice;

		advice = mem_printf("%s%s'%s'", start, i + 1 < count ? ", " : " or ", near.items[i].name);
	}
	AUTO_FREE char *question = advice;
	return mem_printf("%s?", question);
}

char *names_advice(const struct profile *profile, const char *wanted)
{
	AUTO_VEC struct string_vec names = { 0 };
	AUTO_FREE bool *seen = mem_array(interner_count(&profile->strings), sizeof(*seen));

	for (uint32_t frame = 0; frame < profile->frames.len; frame++) {
		string_id name = profile_frame(profile, frame)->name;

		if (!seen[name])
			vec_push(&names, profile_string(profile, name));
		seen[name] = true;
	}
	return names_suggest(&names, wanted) ?: mem_string("'flametap report FILE --top 0' lists them all");
}
