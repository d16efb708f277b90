/* The memory that targets hold, for --leaks. BPF has a table of blocks; mappings and ended processes are kept here. */
#pragma once

#include "capture/window.h"
#include "sources/bpf/program.h"

struct holdings;

NEVER_NULL struct holdings *holdings_create(const struct program *program);
void holdings_destroy(struct holdings *holdings);

/* Counts all that is held now in the window, as COUNT_HELD. It must see every window, since each one hands the IDs of
 * those stacks on to the next. */
void holdings_count(struct holdings *holdings, struct window *window);
/* Says what could not be followed, and forgets the processes that have ended. */
void holdings_close_profile(struct holdings *holdings, struct profile *profile);
