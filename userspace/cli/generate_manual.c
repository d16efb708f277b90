/* The manual page, in the man macros of roff. */
#include "base/version.h"
#include "cli/generate.h"

static const char opening[] =
	".TH FLAMETAP 1 \"\" \"flametap " FLAMETAP_VERSION "\" \"User Commands\"\n"
	".nh\n.ad l\n"
	".SH NAME\n"
	"flametap \\- sample stacks with eBPF, and show where the time goes\n"
	".SH SYNOPSIS\n"
	".B flametap\n.I COMMAND\n.RI [ OPTION ...]\n"
	".SH DESCRIPTION\n"
	"flametap samples the stacks of a process, a cgroup, a command or the whole machine, without rebuilding or\n"
	"stopping anything. It writes flame graphs, tables, and files for other profiling tools.\n"
	"Commands that sample need root, or CAP_BPF and CAP_PERFMON. Those that only read profiles do not.\n";

static const char closing[] =
	".SH EXIT STATUS\n"
	"0 on success, 1 for an answer of \"no\" from a check, and 2 on failure.\n"
	"When it records a command and writes every output, flametap exits with that command's status.\n"
	".SH FILES\n"
	".TP\n.I /etc/default/flametap\n"
	"FLAMETAP_OPTIONS, the options that flametap.service gives to\n.BR \"flametap serve\" .\n"
	".SH SEE ALSO\n"
	".BR perf (1),\n.BR capabilities (7)\n"
	".PP\nThe Debian package puts the full manual in\n.IR /usr/share/doc/flametap .\n";

static void put_text(const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '.' && (i == 0 || text[i - 1] == '\n'))
			fputs("\\&", stdout);
		if (text[i] == '\\')
			fputs("\\e", stdout);
		else if (text[i] == '-')
			fputs("\\-", stdout);
		else if (text[i] == '\'')
			fputs("\\(aq", stdout);
		else
			putchar(text[i]);
	}
}

static void put_string(const char *text)
{
	put_text(text, strlen(text));
}

/* Indented lines are tables or examples, and keep their breaks. */
static void put_lines(const char *text)
{
	bool verbatim = false;

	while (*text) {
		size_t size = strcspn(text, "\n");

		if (size && verbatim != (*text == ' ')) {
			verbatim = !verbatim;
			puts(verbatim ? ".EX" : ".EE");
		}
		put_text(text, size);
		puts(size ? "" : ".sp");
		text += size + (text[size] == '\n');
	}
	if (verbatim)
		puts(".EE");
}

static void put_usage(const struct command *command)
{
	const char *line = command->usage;

	do {
		size_t size = strcspn(line, "\n");

		printf("\\fBflametap %s\\fR ", command->name);
		put_text(line, size);
		puts("\n.br");
		line += size + (line[size] == '\n');
	} while (*line);
}

static void put_option(const struct option_row *row)
{
	puts(".TP");
	if (row->letter)
		printf("\\fB\\-%c\\fR, ", row->letter);
	fputs("\\fB\\-\\-", stdout);
	put_string(row->name);
	if (row->value) {
		fputs(" \\fI", stdout);
		put_string(row->value);
	}
	puts("\\fR");
	put_lines(row->help);
}

static void put_command(const struct command *command)
{
	const char *title = "";

	printf(".SH \"flametap %s\"\n", command->name);
	put_usage(command);
	puts(".PP");
	put_lines(command->description ? command->description : command->summary);
	each_option (group, row, command) {
		if (strcmp(title, group->title) != 0)
			printf(".SS \"%s\"\n", group->title);
		title = group->title;
		put_option(row);
	}
	if (command->examples) {
		puts(".SS Examples");
		put_lines(command->examples);
	}
}

void generate_manual(void)
{
	fputs(opening, stdout);
	each_listed_command (command) {
		printf(".TP\n.B %s\n", command->name);
		put_lines(command->summary);
	}
	each_listed_command (command)
		put_command(command);
	fputs(closing, stdout);
}
