/* Finding the native frames that a runtime's runs stand in for, where it keeps nothing on the C stack that would tell.
 * bpf/abi/runtimes.h describes runs. */
#pragma once

#include "bpf/abi/runtimes.h"

#include <stddef.h>
#include <stdint.h>

#define NATIVE_IS_FOREIGN UINT64_MAX
#define RUN_IS_DROPPED SIZE_MAX

struct recognition;

struct run {
	size_t native; /* the number of its frame; that of no frame if the native walk ended before it */
	const struct runtime_frame *first, *end; /* but for a JIT's, `end` is the entry that ends it */
};

/* One runtime's part of a stack. Both lists begin at the leaf. */
struct placing {
	const struct recognition *found; /* in the runtime's file */
	const uint64_t *addresses; /* of the native frames, as that file's symbols count; or NATIVE_IS_FOREIGN */
	size_t depth;
	bool is_whole;
	struct run *runs;
	size_t count;
};

struct span_of_code {
	uint64_t start, size;
};

static inline bool code_holds(struct span_of_code code, uint64_t address)
{
	return address - code.start < code.size;
}

typedef bool loop_test(const struct placing *placing, size_t native);

/* The innermost of the runtime's own frames from `low` on, or `depth`. */
size_t placing_innermost(const struct placing *placing, size_t low);
/* Gives `count` runs the calls of the interpreter's loop among the frames from `low` up to `high`. The innermost call
 * may have just begun or all but ended, so they are paired from the outermost if `is_complete` says that none of those
 * can be missing. */
void placing_pair(const struct placing *placing, struct run *runs, size_t count, size_t low, size_t high,
		  bool is_complete, loop_test *is_loop);
