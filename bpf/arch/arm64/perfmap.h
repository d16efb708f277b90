/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* On arm64, a leaf's return address is in a register that may as well be left from an earlier call. */
#pragma once

INLINE __u64 perfmap_frameless_size(const struct unwind_state *state, struct stack_reader *reader)
{
	return 0;
}
