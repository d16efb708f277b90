#include "symbols/names.h"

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

char *names_display(const char *raw, const struct symbol_options *options)
{
	AUTO_FREE char *name = mem_copy(raw, names_function_length(raw));
	char *demangled = !options->no_demangle && names_is_mangled(name) ? demangle(name, options->signatures) : NULL;

	return demangled ? demangled : TAKE(name);
}
