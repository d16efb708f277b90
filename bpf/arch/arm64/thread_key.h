/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* pthread_getspecific() on arm64, for a walker. In the other C library each gives rubbish, so check the result. */
#pragma once

#include "bpf/arch/arm64/threads.h"

/* `struct pthread` has pointers to blocks of 32 values, each after a serial number. The first block is in the struct,
 * which tells where that begins. */
INLINE __u64 thread_key_in_glibc(const struct target *target, bool is_current, __u32 key)
{
	struct runtime_walk *walk = target->walk;

	walk->term = walk->thread_pointer - GLIBC_LEAST_THREAD_SIZE + GLIBC_BLOCKS;
	NOT_UNROLLED
	for (int size = GLIBC_LEAST_THREAD_SIZE; size < GLIBC_MOST_THREAD_SIZE; size += 16, walk->term -= 16) {
		if (target_word(target, is_current, walk->term) == walk->term - GLIBC_BLOCKS + GLIBC_FIRST_BLOCK)
			break;
	}
	__u64 block = target_word(target, is_current, walk->term + key / 32 * 8ULL);

	return target_word(target, is_current, block + key % 32 * 16ULL + 8);
}

INLINE __u64 thread_key_in_musl(const struct target *target, bool is_current, __u32 key)
{
	__u64 values = target_word(target, is_current, target->walk->thread_pointer + MUSL_VALUES);

	return target_word(target, is_current, values + key * 8ULL);
}
