/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A lesson is the step out of one instruction of generated code, which the host has worked out from the instructions
 * that follow it. BPF copies the first stack that needs a lesson, and has it from then on. */
#pragma once

#include "bpf/core/ids.h"

#define LESSON_SLOTS 8192
#define TERM_LOADS 3
#define TERM_UNKNOWN 32 /* this base, and those above, are no registers */

/* A register plus offsets[0]; then, for each of `loads`, the word at that address plus the next offset. */
struct term {
	__u8 base; /* enum unwind_register */
	__u8 loads;
	__s16 offsets[TERM_LOADS + 1];
};

enum lesson_flag {
	LESSON_IS_PROVEN = 1 << 0, /* without this, the host found no step */
	LESSON_HAS_FRAME = 1 << 1, /* an interpreter's frame is whole, and at the frame pointer */
};

struct lesson {
	union {
		struct {
			struct term pc, sp, bp; /* the caller's */
			__u16 flags;
		};
		__u64 words[4];
	};
	__u64 seal;
};

/* BPF may read a slot while the host writes it. */
INLINE __u64 lesson_seal(const struct lesson *lesson, __u64 key)
{
	return mix(mix(mix(mix(key, lesson->words[0]), lesson->words[1]), lesson->words[2]), lesson->words[3]);
}
