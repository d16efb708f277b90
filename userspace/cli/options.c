#include "cli/options.h"

#include "base/memory.h"
#include "base/text.h"

#include <getopt.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 30, HELP_WIDTH = 100 };

struct bound_row {
	const struct option_row *row;
	void *field;
};

/* The three arrays that describe one command to getopt_long. */
struct grammar {
	struct VEC(struct bound_row) rows;
	struct VEC(struct option) longs;
	struct byte_vec letters;
};

static void grammar_deinit(struct grammar *grammar)
{
	vec_free(&grammar->rows);
	vec_free(&grammar->longs);
	vec_free(&grammar->letters);
}

static void grammar_add(struct grammar *grammar, const struct option_row *row, void *field)
{
	int code = row->letter ? row->letter : FIRST_LONG_CODE + (int)grammar->rows.len;

	vec_push(&grammar->rows, { row, field });
	vec_push(&grammar->longs, { row->name, row->value ? required_argument : no_argument, NULL, code });
	if (row->letter)
		vec_append(&grammar->letters, ((char[]){ row->letter, ':' }), row->value ? 2 : 1);
}

static const struct bound_row *grammar_find(const struct grammar *grammar, int code)
{
	for (size_t i = 0; i < grammar->rows.len; i++) {
		if (grammar->longs.items[i].val == code)
			return &grammar->rows.items[i];
	}
	return NULL;
}

static struct error *misuse(const struct grammar *grammar, int code, const char *command, const char *word)
{
	const struct bound_row *bound = grammar_find(grammar, optopt);

	if (bound && code == ':')
		return error_new("--%s needs a value: %s", bound->row->name, bound->row->value);
	if (bound)
		return error_new("--%s takes no value", bound->row->name);
	if (optopt)
		return error_new("unknown option -%c: see 'flametap %s --help'", optopt, command);
	return error_new("unknown option %s: see 'flametap %s --help'", word, command);
}

/* getopt_long accepts abbreviations, which a later option could make ambiguous and so break a script. */
static bool is_abbreviated(char **argv, const struct option_row *row)
{
	const char *word = argv[optind - (optarg == argv[optind - 1] ? 2 : 1)];

	return !text_starts_with(word + 2, row->name);
}

struct error *options_parse(const struct option_group *groups, bool operands_end_options, char **argv, void *arguments,
			    struct string_vec *operands, bool *help)
{
	static const struct option_row help_row = { "help", 'h', .parse = option_flag };
	CLEANUP(grammar_deinit) struct grammar grammar = { 0 };
	struct string_vec *list = operands;
	int argc = 0;

	while (argv[argc])
		argc++;
	vec_append(&grammar.letters, operands_end_options ? "+:" : "-:", 2);
	grammar_add(&grammar, &help_row, help);
	for (const struct option_group *group = groups; group && group->rows; group++) {
		for (const struct option_row *row = group->rows; row->name; row++)
			grammar_add(&grammar, row, (char *)arguments + group->offset + row->offset);
	}
	vec_push(&grammar.longs, { 0 });
	vec_push(&grammar.letters, '\0');

	optind = 0;
	while (!*help) {
		int long_index = -1;
		int code = getopt_long(argc, argv, grammar.letters.items, grammar.longs.items, &long_index);
		const struct bound_row *bound = grammar_find(&grammar, code);

		if (code == -1)
			break;
		if (code != 1)
			list = bound && bound->row->parse == option_list ? bound->field : operands;
		if (code == 1)
			vec_push(list, optarg);
		else if (!bound)
			return misuse(&grammar, code, argv[0], argv[optind - 1]);
		else if (long_index >= 0 && is_abbreviated(argv, bound->row))
			return error_new("options cannot be shortened: write --%s", bound->row->name);
		else
			TRY(error_wrap(bound->row->parse(bound->row, optarg, bound->field), "--%s", bound->row->name));
	}
	for (; optind < argc; optind++)
		vec_push(operands, argv[optind]);
	return NULL;
}

void options_release(const struct option_group *groups, void *arguments)
{
	for (const struct option_group *group = groups; group && group->rows; group++) {
		for (const struct option_row *row = group->rows; row->name; row++) {
			if (row->parse == option_strings || row->parse == option_list || row->parse == option_ids)
				vec_free_at((char *)arguments + group->offset + row->offset);
		}
	}
}

static void print_row(const struct option_row *row, FILE *out)
{
	int column = row->letter ? fprintf(out, "  -%c, ", row->letter) : fprintf(out, "      ");

	column += fprintf(out, "--%s%s%s", row->name, row->value ? " " : "", row->value ? row->value : "");
	for (const char *word = row->help; *word; word += strspn(word, " ")) {
		int size = (int)strcspn(word, " ");

		if (word == row->help ? column >= HELP_COLUMN - 1 : column + size >= HELP_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", size, word);
		word += size;
	}
	fputc('\n', out);
}

void options_print_help(const struct option_group *groups, FILE *out)
{
	const char *title = "";

	for (const struct option_group *group = groups; group && group->rows; group++) {
		if (strcmp(title, group->title) != 0)
			fprintf(out, "\n%s:\n", group->title);
		title = group->title;
		for (const struct option_row *row = group->rows; row->name; row++)
			print_row(row, out);
	}
}
