/* What Go's support needs of an architecture. The host's folder in arch/ defines it. */
#pragma once

#include "arch/arch.h"
#include "runtimes/go/table.h"

/* What a function means for a walk. */
enum go_role {
	GO_ORDINARY,
	GO_ENTRY,
	GO_SIGNAL_RETURN,
	GO_PREEMPTION, /* a signal handler makes it look as if the interrupted instruction had called it */
	GO_SCHEDULER, /* leaves the goroutine for good, and is the root of the thread's own stack from there */
	GO_MORESTACK,
	GO_SCHEDULE, /* picks the next goroutine, and is not assembly */
	GO_CLONE,
	GO_SYSTEMSTACK,
	GO_CGOCALL,
};

/* What a file's functions have told so far. */
struct go_writing {
	struct elf_file *elf;
	struct row_writer *writer;
	int32_t curg_offset; /* in the runtime's struct m, from systemstack; or 0 */
};

struct go_machine {
	uint8_t arguments[ARCH_ARGUMENTS]; /* as enum unwind_register */
	/* A function starts over when its stack has had to grow, or it was asked to yield. This gives the size of the
	 * check at its start, after which code runs once for each call; or 0. */
	size_t (*check_size)(struct cursor code);
	/* Writes a function's rows, and returns how much work that was, in rows or instructions. */
	size_t (*write_rows)(struct go_writing *writing, const struct go_function *function, enum go_role role);
};

extern const struct go_machine go_machine;
