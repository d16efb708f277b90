/* Finishes a walk over a copy of a stack, with the same step that BPF takes. */
#pragma once

#include "base/vec.h"
#include "bpf/abi/unwind.h"

#include <stdbool.h>

#define STACK_COPY_PAGE 4096 /* a unit of copying, and no larger than any machine's page */

/* Borrowed bytes of a stack. */
struct stack_copy {
	uint64_t base; /* the address of bytes[0], a multiple of STACK_COPY_PAGE */
	const void *bytes;
	size_t size;
	const uint64_t *unreadable; /* bit i % 64 of word i / 64 is set if page i was not copied; may be NULL */
	size_t pieces_size; /* after those `size` bytes come this many of other memory: each piece, then its bytes */
};

struct copy_piece {
	uint64_t address, size;
};

bool walk_read_copy(const struct stack_copy *copy, uint64_t address, __u64 *value);

/* Sets `rule`, which starts as zeros, and returns WALK_ON; or returns why the walk must end at `address`. */
typedef enum walk_end walk_rule_finder(void *context, uint64_t address, struct unwind_rule *rule);

/* Appends the frame of `state` and its callers to `addresses`, until that holds `limit` in all, and each one's stack
 * pointer to `stack_pointers`, which may be NULL. The frame at which the walk ends is included, and is the one to
 * blame. The exception is a return address in no mapping, which is not a frame. If `find_rule` ends the walk,
 * `state` is left at that frame. */
enum walk_end walk_copy(struct unwind_state *state, const struct stack_copy *copy, walk_rule_finder *find_rule,
			void *context, size_t limit, struct u64_vec *addresses, struct u64_vec *stack_pointers);

/* How many rows start at or before a file offset. */
size_t walk_count_rows(const struct unwind_row *rows, size_t count, uint64_t offset);
/* The index of the rule for a file offset, or 0. */
uint32_t walk_find_row(const struct unwind_row *rows, size_t count, uint64_t offset);

/* A short phrase for the summary. */
const char *walk_end_text(enum walk_end end);
