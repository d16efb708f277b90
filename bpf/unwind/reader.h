/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reading the current task's stack, a page at a time. */
#pragma once

#include "bpf/core/maps.h"

/* Reads from a little below the address to the end of its page, since a walk goes up the stack and a read costs about
 * the same at any size. A word that straddles two pages is read alone. */
VERIFIED_ONCE int refill(struct stack_reader *reader, __u64 address)
{
	__u64 low = address % COPY_PAGE >= 64 ? address - 64 : address & -(__u64)COPY_PAGE;
	__u64 size = COPY_PAGE - low % COPY_PAGE;

	if (!reader)
		return 0;
	if (address % COPY_PAGE > COPY_PAGE - 8) {
		low = address;
		size = 8;
	}
	reader->size = 0;
	OPAQUE(size);
	if (size > COPY_PAGE || bpf_probe_read_user(reader->bytes, size, (void *)low))
		return 0;
	reader->low = low;
	reader->size = size - 7;
	return 1;
}

INLINE bool stack_read(struct stack_reader *reader, __u64 address, __u64 *value)
{
	if (address - reader->low >= reader->size && !refill(reader, address))
		return false;
	*value = *(__u64 *)&reader->bytes[(address - reader->low) % COPY_PAGE];
	return true;
}
