/* Command-line options as tables. Help, the manual page and shell completions come from the same rows. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdio.h>

struct option_row;

/* Stores `text` in `field`. `text` is NULL for an option that takes no value, and lives as long as the program.
 * An error need not name the option. */
typedef struct error *option_parser(const struct option_row *row, const char *text, void *field);

struct option_row {
	const char *name; /* without dashes; NULL ends a table */
	char letter; /* or 0 */
	const char *value; /* "FILE", or "a|b|c" for option_choice; NULL if it takes none */
	option_parser *parse;
	size_t offset; /* of the field within the group's struct */
	const char *help;
};

/* A table, and where its struct lies within a command's arguments. Commands that share a table share its flags. */
struct option_group {
	const char *title;
	const struct option_row *rows; /* NULL ends a list of groups */
	size_t offset;
};

option_parser option_flag; /* bool */
option_parser option_string; /* const char * */
option_parser option_strings; /* struct string_vec: one item each time the option is given */
option_parser option_list; /* the same, and the operands that follow it are items too */
option_parser option_choice; /* int, or an enum: the position within row->value */
option_parser option_count; /* uint64_t, 0 or more */
option_parser option_positive; /* uint64_t, 1 or more */
option_parser option_number; /* double, 0 or more; a final % is allowed */
option_parser option_size; /* uint64_t bytes, from "256M", "2GiB" */
option_parser option_duration; /* uint64_t nanoseconds, from "10", "500ms", "2m" */
option_parser option_offset; /* the same, or 0 */
option_parser option_ids; /* struct u32_vec, from "1,2,3"; may be repeated */

/* Fills `arguments` from argv[1..], and collects the other words in `operands`. With `operands_end_options`, the first
 * operand ends the options, as a command to run needs. Sets `*help` and stops at -h or --help. */
MUST_USE struct error *options_parse(const struct option_group *groups, bool operands_end_options, char **argv,
				     void *arguments, struct string_vec *operands, bool *help);
/* Frees the vectors that options_parse() filled. */
void options_release(const struct option_group *groups, void *arguments);
void options_print_help(const struct option_group *groups, FILE *out);
