/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Go has a table of its own, which becomes rows like any other. Only its switches of stack need more. */
#pragma once

enum go_rule_kind {
	RULE_GO_SYSTEMSTACK = RUNTIME_RULE(go), /* the caller is the thread's goroutine; cfa_offset is that of m.curg */
	RULE_GO_CGOCALL, /* a depth and a goroutine are at sp + cfa_offset; add cfa_addend to that place */
	RULE_GO_MORESTACK, /* the caller is the goroutine whose stack is growing; cfa_offset is that of m.curg */
	RULE_GO_SCHEDULE, /* RULE_SP, in a function from which the thread may have taken up another goroutine */
};
