/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A generated stub that only aligns the stack, calls and returns, with no frame pointer:
 *	endbr64 (or not); sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
#pragma once

#include "bpf/abi/unwind.h"

#include <stdbool.h>

/* `code` is the word that starts one byte before the pc. True if that proves a rule. */
static inline bool unwind_stub_rule(__u64 code, struct unwind_rule *rule)
{
	code >>= 8;
	bool is_entry = code == 0x48d1ff08ec8348ULL || code == 0xec8348fa1e0ff3ULL;

	if (!is_entry && code != 0xc308c48348d1ffULL && (code & 0xffffffffffULL) != 0xc308c48348ULL)
		return false;
	*rule = (struct unwind_rule){ .kind = RULE_SP, .cfa_offset = is_entry ? 8 : 16 };
	return true;
}
