#include "symbols/names.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <ctype.h>

/* What GCC and LLVM append, each with or without a number. */
static const char *const clone_endings[] = { ".cold",	    ".part", ".isra",	".constprop",	".lto_priv",
					     ".localalias", ".llvm", ".__uniq", ".specialized", ".__part" };

bool names_is_mangled(const char *raw)
{
	return raw[0] == '_' && (raw[1] == 'Z' || raw[1] == 'R');
}

static size_t without_ending(const char *raw, size_t length)
{
	size_t end = length;

	while (end && isdigit((unsigned char)raw[end - 1]))
		end--;
	end = end && end < length && raw[end - 1] == '.' ? end - 1 : length;
	for (size_t i = 0; i < ARRAY_LEN(clone_endings); i++) {
		size_t size = strlen(clone_endings[i]);

		if (end > size && memcmp(raw + end - size, clone_endings[i], size) == 0)
			return end - size;
	}
	return length;
}

size_t names_function_length(const char *raw)
{
	size_t length = raw[0] ? 1 + strcspn(raw + 1, "@") : 0;

	for (size_t shorter; (shorter = without_ending(raw, length)) < length;)
		length = shorter;
	return length;
}

bool names_is_piece(const char *raw)
{
	const char *endings = raw + names_function_length(raw);

	return strstr(endings, ".cold") || strstr(endings, "part.");
}

/* Of name@OLD and name@@CURRENT, the first is kept only for old programs, as `cfree` is beside `free`. */
static bool is_old_version(const char *raw)
{
	const char *at = strchr(raw, '@');

	return at && at[1] != '@';
}

int names_compare_aliases(struct alias a, struct alias b)
{
	int order = COMPARE(a.binding == BINDING_LOCAL, b.binding == BINDING_LOCAL);

	if (!order)
		order = COMPARE(strspn(a.raw, "_"), strspn(b.raw, "_"));
	if (!order)
		order = COMPARE(is_old_version(a.raw), is_old_version(b.raw));
	/* Only now, because `calloc` is weak beside `__libc_calloc`, but so is `index` beside `strchr`. */
	if (!order)
		order = COMPARE(a.binding, b.binding);
	if (!order)
		order = COMPARE(strcspn(a.raw, "@"), strcspn(b.raw, "@"));
	return order ? order : strcmp(a.raw, b.raw);
}

/* C++ has up to three symbols for one constructor or destructor, such as C1 and C2. */
static bool is_variant(const char *a, const char *b)
{
	size_t same = 0;

	while (a[same] && a[same] == b[same])
		same++;
	return same && (a[same - 1] == 'C' || a[same - 1] == 'D') && isdigit((unsigned char)a[same]) &&
	       isdigit((unsigned char)b[same]) && strcmp(a + same + 1, b + same + 1) == 0;
}

/* As _IO_puts is from puts, je_malloc from malloc, and readdir64_r from readdir_r. */
static bool is_made_from(const char *name, const char *other)
{
	const char *stem = other + strspn(other, "_");
	const char *inside = strstr(name, stem);
	const char *wide = strstr(name, "64");

	if (inside && (name[0] == '_' || (inside > name && inside[-1] == '_' && strcmp(inside, stem) == 0)))
		return true;
	return wide && strncmp(name, other, (size_t)(wide - name)) == 0 && strcmp(wide + 2, other + (wide - name)) == 0;
}

bool names_are_rivals(struct alias a, struct alias b)
{
	if (a.is_indirect || b.is_indirect || is_old_version(a.raw) || is_old_version(b.raw) ||
	    is_variant(a.raw, b.raw))
		return false;
	AUTO_FREE char *first = mem_copy(a.raw, names_function_length(a.raw));
	AUTO_FREE char *second = mem_copy(b.raw, names_function_length(b.raw));
	if (strcmp(first, second) == 0)
		return false;
	if (names_is_mangled(first) || names_is_mangled(second))
		return true;
	if (a.binding == BINDING_WEAK || b.binding == BINDING_WEAK || is_made_from(first, second) ||
	    is_made_from(second, first))
		return false;
	/* A library's reserved names are its own business, and it exports what it does under other ones. */
	return !text_starts_with(first, "__") && !text_starts_with(second, "__") &&
	       (first[0] != '_' || second[0] != '_');
}

/* GCC gives no mangled name to a function with internal linkage. */
bool names_fit(const char *raw, const char *described)
{
	size_t length = names_function_length(raw);

	if (!names_is_mangled(raw) || names_is_mangled(described))
		return length == names_function_length(described) && memcmp(raw, described, length) == 0;
	int size = (int)strcspn(described, "<");
	AUTO_FREE char *part = mem_printf("%d%.*s", size, size, described);
	return strstr(raw, part);
}

/* A function's weak alias is its public name only if its own is a reserved one. */
static bool stands_for(struct alias alias, struct alias own)
{
	if (alias.raw == own.raw)
		return true;
	return !names_is_mangled(own.raw) && !names_are_rivals(alias, own) &&
	       (own.raw[0] == '_' || own.binding == BINDING_LOCAL || is_old_version(own.raw));
}

struct alias names_choose(const struct alias_vec *aliases, const char *described, bool *is_certain)
{
	const struct alias *own = NULL;
	const struct alias *best = aliases->items;

	*is_certain = aliases->len == 1;
	if (*is_certain || !described)
		return *best;
	vec_each (alias, aliases) {
		if (!names_fit(alias->raw, described))
			continue;
		if (own && names_are_rivals(*own, *alias))
			return *best;
		own = own ? own : alias;
	}
	*is_certain = own;
	while (own && !stands_for(*best, *own))
		best++;
	return *best;
}

char *names_display(const char *raw, const struct symbol_options *options)
{
	AUTO_FREE char *name = mem_copy(raw, names_function_length(raw));
	char *demangled = !options->no_demangle && names_is_mangled(name) ? demangle(name, options->signatures) : NULL;

	return demangled ? demangled : TAKE(name);
}
