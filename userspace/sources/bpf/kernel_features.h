/* The parts of BPF that our programs use, and which of them the running kernel lacks. */
#pragma once

#include "base/error.h"

enum feature_need {
	NEED_BASIC, /* to record at all */
	NEED_FULL, /* to walk stacks in the kernel, and for waits and probes */
	NEED_MAPPINGS, /* to see every change of a process's code at once */
};

/* Looks for their names in the kernel's BTF, which needs no privileges and is right about backports. */
MUST_USE struct error *kernel_features_declared(void);
/* The names of those that it did not find, or NULL. The caller frees them. */
char *kernel_features_missing(enum feature_need need);
/* Asks the kernel to load a small program that uses each. This also finds what was configured out. */
MUST_USE struct error *kernel_features_usable(void);
