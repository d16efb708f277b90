/* Files for packages, made from the tables of commands and options so that they cannot fall behind. */
#pragma once

#include "cli/command.h"

#define each_listed_command(command)                                                                                   \
	for (const struct command *const *next_ = commands, *command; (command = *next_); next_++)                     \
		if (command->summary)

#define each_option(group, row, command)                                                                               \
	for (const struct option_group *group = (command)->groups; group && group->rows; group++)                      \
		for (const struct option_row *row = group->rows; row->name; row++)

/* Each writes to standard output. */
void generate_manual(void);
void generate_bash_completion(void);
void generate_zsh_completion(void);
