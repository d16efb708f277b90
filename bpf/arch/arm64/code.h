/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The few arm64 instructions that a walk looks at. */
#pragma once

#include "bpf/arch/arch.h"

#include <linux/types.h>
#include <stdbool.h>

#define CODE_RETURN 0xd65f03c0U
#define CODE_SIGN 0xd503233fU /* paciasp */
#define CODE_AUTHENTICATE 0xd50323bfU /* autiasp */

INLINE bool code_calls_register(__u32 code)
{
	return (code & 0xfffffc1f) == 0xd63f0000;
}

INLINE bool code_calls(__u32 code)
{
	return code >> 26 == 0x25 || code_calls_register(code);
}

/* stp x29, x30, [sp...], or add x29, sp, #N. */
INLINE bool code_makes_frame(__u32 code)
{
	return (code & 0xff407fff) == 0xa9007bfd || (code & 0xffc003ff) == 0x910003fd;
}
