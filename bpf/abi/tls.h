/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where a thread-local variable is, for each way in which the linker may have left its code to find it. */
#pragma once

#include <linux/types.h>

enum tls_model {
	TLS_FIXED, /* at `offset` from the thread pointer */
	TLS_STATED, /* the same, and the loader has added the word at `address` */
	/* At `address` are a module's number and an offset in its block, to which `offset` is added. The thread has a
	 * vector of blocks. */
	TLS_IN_GLIBC,
	TLS_IN_MUSL,
};

struct thread_local
{
	__u64 address;
	__s32 offset;
	__u32 model; /* enum tls_model */
};
