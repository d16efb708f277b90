#include "symbols/names.h"

#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

/* Past these a name stays mangled. A short name can spell a very long one, by referring to its own parts. */
#define MANGLED_MAX 8192
#define DEMANGLED_MAX (64 << 10)
#define SCOPES_MAX 16384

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

struct output {
	struct byte_vec text;
	jmp_buf too_long;
};

static void collect(const char *piece, size_t size, void *context)
{
	struct output *output = context;

	/* The demanglers cannot be told to stop. These variants of them keep their state on the stack. */
	if (output->text.len + size > DEMANGLED_MAX)
		longjmp(output->too_long, 1);
	vec_append(&output->text, piece, size);
}

/* libiberty refuses C++ names of over 1,024 bytes, which templates often exceed, unless its limit is lifted. What the
 * limit protects is the stack, where it puts an entry for each pair of a template and a reference. */
static bool fits_on_stack(const char *mangled)
{
	size_t templates = 0;
	size_t references = 0;

	for (const char *at = mangled; *at; at++) {
		templates += *at == 'I';
		references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
	}
	return templates * references <= SCOPES_MAX;
}

static bool demangle(const char *mangled, bool signatures, struct output *output)
{
	if (setjmp(output->too_long))
		return false;
	/* Rust's older names are valid C++ names too, so it goes first. */
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, collect, output))
		return true;
	output->text.len = 0;
	int flags = DMGL_ANSI | (signatures ? DMGL_PARAMS : 0) | (fits_on_stack(mangled) ? DMGL_NO_RECURSE_LIMIT : 0);
	return cplus_demangle_v3_callback(mangled, flags, collect, output);
}

char *names_display(const char *raw, const struct symbol_options *options)
{
	size_t length = names_function_length(raw);
	char *name = mem_copy(raw, length);

	if (options->no_demangle || !names_is_mangled(name) || length > MANGLED_MAX)
		return name;
	struct output output = { 0 };
	if (demangle(name, options->signatures, &output) && output.text.len) {
		free(name);
		name = mem_copy(output.text.items, output.text.len);
	}
	vec_free(&output.text);
	return name;
}
