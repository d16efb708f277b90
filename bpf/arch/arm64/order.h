/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Accesses that no other of this CPU's loads and stores may pass, in either direction.
 *
 * arm64 reorders plain ones, and also the atomics that return nothing, which the kernel compiles to stadd and the like.
 * Those that fetch are full barriers, so each result is kept alive. No emulator on x86-64 can show a fault here. */
#pragma once

INLINE __u64 ordered_add(__u64 *word, __u64 amount)
{
	__u64 before = __sync_fetch_and_add(word, amount);

	OPAQUE(before);
	return before;
}

INLINE __u64 ordered_load(__u64 *word)
{
	return ordered_add(word, 0);
}

INLINE void ordered_store(__u64 *word, __u64 value)
{
	__sync_lock_test_and_set(word, value);
}
