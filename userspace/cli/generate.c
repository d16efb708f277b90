/* flametap generate: a hidden command, for `make install`. */
#include "cli/generate.h"

#include "base/memory.h"

static const struct {
	const char *name;
	void (*write)(void);
} generators[] = {
	{ "man", generate_manual },
	{ "bash", generate_bash_completion },
	{ "zsh", generate_zsh_completion },
};

static struct error *run_generate(void *arguments, const struct string_vec *operands, int *status)
{
	for (size_t i = 0; operands->len == 1 && i < ARRAY_LEN(generators); i++) {
		if (strcmp(operands->items[0], generators[i].name) == 0) {
			generators[i].write();
			return NULL;
		}
	}
	return error_new("generate takes one of man, bash and zsh");
}

const struct command generate_command = {
	.name = "generate",
	.usage = "man|bash|zsh",
	.description = "Prints the manual page, or the completions for a shell.\n",
	.examples = "  source <(flametap generate bash)\n",
	.run = run_generate,
};
