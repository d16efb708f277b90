/* Names for a recording's kernel addresses: from the running kernel if it is the same build, wherever that is loaded
 * now, or else from the list in perf's cache. */
#pragma once

#include "replay/binaries.h"
#include "symbols/span.h"

/* The owner sets the first field. */
struct recorded_kernel {
	const struct binaries *binaries;
	string_id anchor; /* a symbol, "_text" */
	uint64_t anchor_address;
	struct perf_build_id build_id;
	struct span_vec modules, generated; /* the value is the name */
	bool was_sought;

	struct kallsyms *symbols; /* or NULL */
	uint64_t shift; /* from the recording's addresses to those of `symbols` */
	struct kernel_symbols *running; /* or NULL */
	struct span_vec running_modules;
	struct table frames; /* by address */
};

void recorded_kernel_deinit(struct recorded_kernel *kernel);
/* The kernel proper, or a module. */
void recorded_kernel_map(struct recorded_kernel *kernel, const struct binary_name *name, uint64_t start, uint64_t size,
			 uint64_t offset);
/* A BPF program, or the like. */
void recorded_kernel_add_code(struct recorded_kernel *kernel, uint64_t start, uint64_t size, string_id name);
uint32_t recorded_kernel_frame(struct recorded_kernel *kernel, uint64_t address);
