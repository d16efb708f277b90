/* Rules for the code that a file's table leaves untraced: programs with no unwind information that are too large to
 * trace whole, and what looked like padding. The code around each address that a walk needs is traced, on a thread of
 * its own. BPF never gets these rules, so such stacks are always copied. */
#pragma once

#include "bpf/abi/unwind.h"
#include "process/file.h"

struct excerpts;

/* `done_fd` is signalled when an excerpt has been traced. */
MUST_USE struct error *excerpts_create(int done_fd, struct excerpts **excerpts);
void excerpts_destroy(struct excerpts *excerpts);

/* Sets the rule for an offset. False if that needs more tracing, which this call then sets going. */
bool excerpts_find_rule(struct excerpts *excerpts, struct file *file, uint64_t offset, struct unwind_rule *rule);
/* Takes in what has been traced. True if that was the last of what was asked for: walks wait in step, since each may
 * need dozens of excerpts in turn. */
bool excerpts_update(struct excerpts *excerpts);
