/* A command is one file that defines `const struct command NAME_command`, and one row in commands.def. */
#pragma once

#include "cli/options.h"

struct command {
	const char *name;
	const char *summary; /* one line for the list of commands; NULL hides the command */
	const char *usage; /* lines of what may follow the name */
	const char *description; /* wrapped paragraphs, or NULL */
	const char *examples; /* lines indented by two spaces */
	const struct option_group *groups;
	bool runs_command; /* the first operand ends the options */
	const void *defaults; /* the command's struct of arguments before parsing, or NULL for zeros */
	size_t arguments_size;
	/* An error is printed and gives EXIT_TROUBLE. Otherwise the exit status is `*status`, which starts as 0.
	 * A NULL follows the last operand. */
	struct error *(*run)(void *arguments, const struct string_vec *operands, int *status);
};

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* Every command, then NULL. */
extern const struct command *const commands[];
