/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Go has a table of its own, which becomes rows like any other. Only its switches of stack need more. */
#pragma once

/* The architecture's go.h says what the rest of such a rule means. */
enum go_rule_kind {
	RULE_GO_SYSTEMSTACK = RUNTIME_RULE(go), /* the caller is the thread's goroutine */
	RULE_GO_CGOCALL, /* the frame holds a goroutine, and a depth in its stack */
	RULE_GO_MORESTACK, /* the caller is the goroutine whose stack is growing */
	RULE_GO_SCHEDULE, /* RULE_SP, in a function from which the thread may have taken up another goroutine */
	RULE_GO_PREEMPTION, /* the caller was interrupted, with a return address in its link register */
};
