/* Names for kernel addresses: the kernel proper, and code that comes and goes, such as modules and BPF programs. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

struct kernel_symbols;

/* The strings are valid until the next call. */
struct kernel_symbol {
	const char *name; /* raw, or NULL */
	const char *owner; /* "kernel", "bpf" or the name of a module */
	bool is_hidden; /* the kernel keeps its addresses secret, so profiles should not show them either */
	uint64_t offset; /* from the start of the code of the kernel proper; 0 for other code */
};

/* `proc` is "/proc", but for tests. */
NEVER_NULL struct kernel_symbols *kernel_symbols_create(const char *proc);
void kernel_symbols_destroy(struct kernel_symbols *kernel);

/* What was at `address` at `time`. Without `may_read`, it looks only at what has been read. */
struct kernel_symbol kernel_symbols_find(struct kernel_symbols *kernel, uint64_t address, uint64_t time, bool may_read);
void kernel_symbols_change(struct kernel_symbols *kernel, uint64_t address, uint32_t size, const char *name, bool added,
			   uint64_t time);
