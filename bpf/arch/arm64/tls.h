/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Threads and their variables on arm64, for a walker. The thread pointer lies after the C library's own struct, whose
 * size changes between releases, and before the variables. */
#pragma once

#include "bpf/arch/arm64/threads.h"

/* Whether `id` is what pthread_self() gives this thread. */
INLINE bool thread_is_self(const struct target *target, __u64 id)
{
	return target->walk->thread_pointer - id - 1 < LARGEST_THREAD_STRUCT;
}

/* A thread that has not used a module may have no block for it, so check what is there. */
INLINE __u64 thread_local_address(const struct target *target, bool is_current, const struct thread_local *place)
{
	__u64 stated = place->model == TLS_FIXED ? 0 : target_word(target, is_current, place->address);

	return target->walk->thread_pointer + stated + place->offset;
}
