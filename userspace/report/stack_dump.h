/* One stack for each thread, as a debugger would print them. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

/* Prints the first stack in the timeline of each thread, by PID and thread ID, innermost frame first. */
void stack_dump_print(const struct profile *profile, FILE *out);
/* Prints a profile from parked_read(). Equal stacks of a process are printed once, the commonest first. */
void stack_dump_print_tasks(const struct profile *profile, FILE *out);
