/* What recording needs of the kernel and of our privileges. Each error is one line, with the cause and the remedy. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct requirement {
	const char *name; /* NULL ends the table */
	struct error *(*probe)(void); /* NULL if it is met */
	const char *gives; /* what the user has when it is met */
	bool needs_privileges; /* without them, the probe would only repeat that */
};

/* Nothing can be recorded without these. The most basic comes first. */
extern const struct requirement requirements_essential[];
/* Without these, recordings show less. */
extern const struct requirement requirements_optional[];

/* The number in /proc/sys/kernel/NAME, or 0. */
long requirements_kernel_setting(const char *name);
MUST_USE struct error *requirements_privileges(void);
MUST_USE struct error *requirements_safe_opening(void);
/* The first essential requirement that is not met, or NULL. It loads no BPF program, and takes a few milliseconds. */
MUST_USE struct error *requirements_check(void);
/* Why loading or attaching BPF failed with `load_errno`, of either sign. Never NULL. */
MUST_USE struct error *requirements_explain(int load_errno);
