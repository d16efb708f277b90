/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Generated stubs that keep no frame pointer. CPython's keep one on arm64, so there are none. */
#pragma once

#include "bpf/abi/unwind.h"

#include <stdbool.h>

static inline bool unwind_stub_rule(__u64 code, struct unwind_rule *rule)
{
	return false;
}
