/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* pthread_getspecific() on x86-64, for a walker. In the other C library each gives rubbish, so check the result. */
#pragma once

/* `struct pthread` has pointers to blocks of 32 values, each after a serial number. */
INLINE __u64 thread_key_in_glibc(const struct target *target, bool is_current, __u32 key)
{
	__u64 block = target_word(target, is_current, target->walk->thread_pointer + 0x510 + key / 32 * 8ULL);

	return target_word(target, is_current, block + key % 32 * 16ULL + 8);
}

INLINE __u64 thread_key_in_musl(const struct target *target, bool is_current, __u32 key)
{
	__u64 values = target_word(target, is_current, target->walk->thread_pointer + 0x80);

	return target_word(target, is_current, values + key * 8ULL);
}
