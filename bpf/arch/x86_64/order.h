/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Accesses that stay in order with the ones around them. x86-64 lets only a load pass an earlier store, and any atomic
 * stops that. None of these fetches, which Linux 5.10 cannot. */
#pragma once

#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")

INLINE void ordered_add(__u64 *word, __u64 amount)
{
	__sync_fetch_and_add(word, amount);
}

INLINE __u64 ordered_load(__u64 *word)
{
	__u64 value = READ_ONCE(*word);

	COMPILER_BARRIER();
	return value;
}

INLINE void ordered_store(__u64 *word, __u64 value)
{
	COMPILER_BARRIER();
	READ_ONCE(*word) = value;
	COMPILER_BARRIER();
}
