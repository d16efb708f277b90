/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Thread-local variables on x86-64, for a walker. */
#pragma once

/* Whether `id` is what pthread_self() gives this thread, in glibc and in musl. */
INLINE bool thread_is_self(const struct target *target, __u64 id)
{
	return id == target->walk->thread_pointer;
}

/* A thread that has not used a module may have no block for it, so check what is there. */
INLINE __u64 thread_local_address(const struct target *target, bool is_current, const struct thread_local *place)
{
	__u64 base = target->walk->thread_pointer, stated[2] = { 0 };

	if (place->model != TLS_FIXED)
		target_read(target, is_current, stated, sizeof(stated), place->address);
	if (place->model <= TLS_STATED)
		return base + stated[0] + place->offset;
	__u64 vector = target_word(target, is_current, base + 8);

	return target_word(target, is_current, vector + stated[0] * (place->model == TLS_IN_GLIBC ? 16 : 8)) +
	       stated[1] + place->offset;
}
