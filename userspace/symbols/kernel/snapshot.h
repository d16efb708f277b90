/* The code that was loaded into the kernel at one moment: modules, BPF programs and trampolines. */
#pragma once

#include "base/interner.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/kernel/kernel.h"
#include "symbols/span.h"

/* A zeroed snapshot is empty. */
struct kernel_snapshot {
	struct span_vec functions; /* the value is the number of the owner, shifted by 32, and of the name */
	struct interner strings;
};

/* Replaces `modules` with the extents in /proc/modules, each with a hash of its name. It costs little. */
void kernel_snapshot_list_modules(const char *path, struct span_vec *modules);
void kernel_snapshot_take(struct kernel_snapshot *snapshot, struct kallsyms *kallsyms, const struct span_vec *modules);
void kernel_snapshot_deinit(struct kernel_snapshot *snapshot);
/* Both strings are NULL if nothing was there. */
struct kernel_symbol kernel_snapshot_find(const struct kernel_snapshot *snapshot, uint64_t address);
