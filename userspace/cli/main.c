/* Finds the command, parses its options and runs it. */
#include "base/memory.h"
#include "base/version.h"
#include "cli/command.h"

#include <errno.h>
#include <signal.h>

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
#undef COMMAND
	NULL
};

static void print_overview(FILE *out)
{
	fputs("flametap samples the stacks of a process or a whole machine, and shows where the time goes.\n\n"
	      "Usage: flametap COMMAND [OPTION...]\n\nCommands:\n",
	      out);
	for (const struct command *const *command = commands; *command; command++) {
		if ((*command)->summary)
			fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
	}
	fputs("\nExamples:\n"
	      "  sudo flametap record -p 812 -d 10          ten seconds of one process\n"
	      "  sudo flametap record -a -o machine.html    the whole machine, until Ctrl-C\n"
	      "  sudo flametap record -- make -j8           a command and all that it starts\n"
	      "  flametap report p.json --callers malloc    who calls malloc\n\n"
	      "'flametap COMMAND --help' lists a command's options. 'flametap --version' prints the version.\n",
	      out);
}

static void print_help(const struct command *command)
{
	const char *lead = "Usage:";
	const char *line = command->usage;

	do {
		int size = (int)strcspn(line, "\n");

		printf("%-6s flametap %s %.*s\n", lead, command->name, size, line);
		line += size + (line[size] == '\n');
		lead = "";
	} while (*line);
	if (command->description)
		printf("\n%s", command->description);
	options_print_help(command->groups, stdout);
	if (command->examples)
		printf("\nExamples:\n%s", command->examples);
}

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO_FREE void *arguments = mem_alloc(command->arguments_size);
	AUTO_VEC struct string_vec operands = { 0 };
	bool help = false;

	if (command->defaults)
		memcpy(arguments, command->defaults, command->arguments_size);
	struct error *error = options_parse(command->groups, command->runs_command, argv, arguments, &operands, &help);
	vec_push(&operands, NULL);
	operands.len--;
	if (help)
		print_help(command);
	else if (!error)
		error = command->run(arguments, &operands, status);
	options_release(command->groups, arguments);
	return error;
}

static struct error *dispatch(char **argv, int *status)
{
	const char *word = argv[0];

	if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
		puts("flametap " FLAMETAP_VERSION);
		return NULL;
	}
	if (strcmp(word, "help") == 0 && argv[1]) {
		word = argv[1];
		argv[1] = "--help";
	} else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
		print_overview(stdout);
		return NULL;
	}
	for (const struct command *const *command = commands; *command; command++) {
		if (strcmp(word, (*command)->name) == 0)
			return run(*command, argv, status);
	}
	return error_new("unknown command '%s': see 'flametap --help'", word);
}

/* Under ulimit -f a write then fails, as on a full disk. A command that we start would inherit SIG_IGN, but not this.
 */
static void let_pass(int signal)
{
}

int main(int argc, char **argv)
{
	int status = 0;

	if (signal(SIGXFSZ, let_pass) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_TROUBLE;
	}
	struct error *error = dispatch(argv + 1, &status);
	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		error = error_errno(errno, "cannot write to standard output");
	status = error ? EXIT_TROUBLE : status;
	error_report(error);
	wary_finish();
	return status;
}
