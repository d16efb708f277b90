/* Completions for bash and zsh. */
#include "base/memory.h"
#include "base/text.h"
#include "cli/generate.h"

/* How to complete an option's value, by the way in which its name starts. */
static const struct completer {
	const char *value, *bash, *zsh;
} completers[] = {
	{ "FILE", "_flametap_files -f", "_files" },
	{ "PATH", "_flametap_files -f", "_files" },
	{ "DIR", "_flametap_files -d", "_files -/" },
	{ "FOLDER", "_flametap_files -d", "_files -/" },
	{ "PID", "_flametap_words \"$(cd /proc && echo [0-9]*)\"", "_pids" },
	{ "USER", "_flametap_words \"$(compgen -u)\"", "_users" },
	{ "", ":", " " },
};

static const struct completer *completer_for(const struct option_row *row)
{
	const char *value = strcmp(row->name, "user") == 0 ? "USER" : row->value;
	const struct completer *completer = completers;

	while (!text_starts_with(value, completer->value))
		completer++;
	return completer;
}

static bool has_choices(const struct option_row *row)
{
	return strchr(row->value, '|') && !strpbrk(row->value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ.");
}

static void put_choices(const struct option_row *row)
{
	for (const char *at = row->value; *at; at++)
		putchar(*at == '|' ? ' ' : *at);
}

static const char bash_opening[] =
	"# bash completion for flametap, from 'flametap generate bash'\n"
	"_flametap_words() { mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$current\"); }\n"
	"_flametap_files() {\n"
	"\tcompopt -o filenames 2>/dev/null\n"
	"\tmapfile -t COMPREPLY < <(compgen \"$1\" -- \"$current\")\n"
	"}\n"
	"_flametap() {\n"
	"\tlocal current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
	"\tCOMPREPLY=()\n"
	"\t# bash splits --name=value into three words.\n"
	"\tif [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then "
	"previous=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
	"\tif [[ \" ${COMP_WORDS[*]:0:COMP_CWORD-1} \" == *' -- '* ]]; then _flametap_files -f; return; fi\n"
	"\tcase ${COMP_WORDS[1]}:$previous in\n";

static void put_bash_value(const struct command *command, const struct option_row *row)
{
	printf("\t%s:--%s", command->name, row->name);
	if (row->letter)
		printf(" | %s:-%c", command->name, row->letter);
	if (has_choices(row)) {
		fputs(") _flametap_words '", stdout);
		put_choices(row);
		puts("' ;;");
	} else {
		printf(") %s ;;\n", completer_for(row)->bash);
	}
}

static void put_bash_command(const struct command *command)
{
	each_option (group, row, command) {
		if (row->value)
			put_bash_value(command, row);
	}
	if (command->runs_command)
		printf("\t%s:--) _flametap_files -c ;;\n", command->name);
	printf("\t%s:*) if [[ $current == -* ]]; then _flametap_words '--help", command->name);
	each_option (group, row, command)
		printf(" --%s", row->name);
	puts("'; else _flametap_files -f; fi ;;");
}

void generate_bash_completion(void)
{
	fputs(bash_opening, stdout);
	each_listed_command (command)
		put_bash_command(command);
	fputs("\tesac\n\tif ((COMP_CWORD == 1)) || [[ $previous == help ]]; then _flametap_words '--help --version",
	      stdout);
	each_listed_command (command)
		printf(" %s", command->name);
	puts("'; fi\n}\ncomplete -F _flametap flametap");
}

/* Within single quotes, for _arguments, to which brackets and colons are syntax. */
static void put_zsh_text(const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\''", stdout);
		else
			printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
	}
}

static void put_zsh_option(const struct option_row *row)
{
	bool repeats = row->parse == option_strings || row->parse == option_ids;

	printf(" \\\n\t\t%s", repeats ? "'*'" : "");
	if (row->letter)
		printf("{-%c%s,", row->letter, row->value ? "+" : "");
	printf("--%s%s%s'[", row->name, row->value ? "=" : "", row->letter ? "}" : "");
	put_zsh_text(row->help);
	putchar(']');
	if (row->value) {
		putchar(':');
		put_zsh_text(row->value);
		if (has_choices(row)) {
			fputs(":(", stdout);
			put_choices(row);
			putchar(')');
		} else {
			printf(":%s", completer_for(row)->zsh);
		}
	}
	putchar('\'');
}

void generate_zsh_completion(void)
{
	puts("#compdef flametap\n# From 'flametap generate zsh'.\nlocal -a listed=(");
	each_listed_command (command) {
		printf("\t'%s:", command->name);
		put_zsh_text(command->summary);
		puts("'");
	}
	puts(")\nif ((CURRENT == 2)); then\n\t_describe command listed\n\treturn\nfi\n"
	     "shift words\n((CURRENT--))\ncase $words[1] in");
	each_listed_command (command) {
		printf("%s)\n\t_arguments -s -S '(- *)'{-h,--help}'[print help]'", command->name);
		each_option (group, row, command)
			put_zsh_option(row);
		printf(" \\\n\t\t'%s'\n\t;;\n", command->runs_command ? "*:::command:_normal" : "*:file:_files");
	}
	puts("esac");
}
