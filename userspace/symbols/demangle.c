#include "symbols/demangle.h"

#include "base/memory.h"
#include "base/vec.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* Past these a name stays mangled. A short name can spell a very long one, by referring to its own parts. */
#define MANGLED_MAX 8192
#define DEMANGLED_MAX (64 << 10)
#define SCOPES_MAX 16384
#define VISITS_MAX (128 << 10)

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

static bool is_leaf(const struct demangle_component *node)
{
	return node->type == DEMANGLE_COMPONENT_NAME || node->type == DEMANGLE_COMPONENT_SUB_STD ||
	       node->type == DEMANGLE_COMPONENT_OPERATOR || node->type == DEMANGLE_COMPONENT_BUILTIN_TYPE ||
	       node->type == DEMANGLE_COMPONENT_CHARACTER || node->type == DEMANGLE_COMPONENT_NUMBER ||
	       node->type == DEMANGLE_COMPONENT_TEMPLATE_PARAM || node->type == DEMANGLE_COMPONENT_FUNCTION_PARAM ||
	       node->type == DEMANGLE_COMPONENT_UNNAMED_TYPE;
}

/* To expand a pack, libiberty searches the name's tree without printing, so collect() cannot stop it. The tree shares
 * its branches, and 300 bytes can make that search take hours. */
static bool has_small_tree(const char *mangled, int flags)
{
	AUTO_VEC struct VEC(const struct demangle_component *) pending = { 0 };
	AUTO_FREE void *nodes = NULL; /* two for each byte of the name */
	size_t size = 2 * strlen(mangled) * sizeof(struct demangle_component);

	if (!strstr(mangled, "Dp") && !strstr(mangled, "sp") && !strstr(mangled, "sZ"))
		return true;
	vec_push(&pending, cplus_demangle_v3_components(mangled, flags, &nodes));
	for (size_t visits = 0; pending.len; visits++) {
		const struct demangle_component *node = pending.items[--pending.len];
		uintptr_t place = (uintptr_t)node - (uintptr_t)nodes;

		if (visits > VISITS_MAX)
			return false;
		/* Some kinds of node keep a number where the others have a child. */
		if (!node || place >= size || place % sizeof(*node) || is_leaf(node))
			continue;
		vec_push(&pending, node->u.s_binary.left);
		vec_push(&pending, node->u.s_binary.right);
	}
	return true;
}

static bool run_demanglers(const char *mangled, bool signatures, struct output *output)
{
	if (setjmp(output->too_long))
		return false;
	/* Rust's older names are valid C++ names too, so it goes first. */
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, collect, output))
		return true;
	output->text.len = 0;
	int flags = DMGL_ANSI | (signatures ? DMGL_PARAMS : 0) | (fits_on_stack(mangled) ? DMGL_NO_RECURSE_LIMIT : 0);
	return has_small_tree(mangled, flags) && cplus_demangle_v3_callback(mangled, flags, collect, output);
}

char *demangle(const char *mangled, bool signatures)
{
	struct output output = { 0 };
	bool valid = strlen(mangled) <= MANGLED_MAX && run_demanglers(mangled, signatures, &output) && output.text.len;
	char *name = valid ? mem_copy(output.text.items, output.text.len) : NULL;

	vec_free(&output.text);
	return name;
}
