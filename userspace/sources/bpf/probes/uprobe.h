/* Attaching the probe program to instructions. Closing the descriptors takes the probes out. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

/* BPF_TRACE_UPROBE_MULTI, which older headers lack. */
#define UPROBE_BATCH_ATTACH_TYPE 48

struct uprobe_target {
	int program;
	bool in_batches; /* the program was loaded with UPROBE_BATCH_ATTACH_TYPE */
	int file; /* a descriptor of the mapped inode */
	uint32_t pid; /* 0 for every process */
};

/* Taking out one probe makes the kernel wait for a few tenths of a second, and so does taking out a whole batch. */
bool uprobe_has_batches(void);
/* Appends descriptors to `links`. Returns 0, or an errno value and attaches nothing. `count` is 1 without batches. */
int uprobe_attach(const struct uprobe_target *target, const uint64_t *offsets, const uint64_t *cookies, size_t count,
		  struct u32_vec *links);
