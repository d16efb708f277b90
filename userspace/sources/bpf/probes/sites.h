/* Where in a file to put uprobes, and which registers to read there. */
#pragma once

#include "bpf/abi/shared.h"
#include "capture/options.h"
#include "sources/bpf/probes/patterns.h"
#include "symbols/symbolizer.h"

struct probe_site {
	uint64_t offset;
	enum probe_role role;
	enum unwind_register reg;
	unsigned argument; /* from 1, for the roles that read one */
};
struct probe_site_vec VEC(struct probe_site);

/* Appends the sites for the patterns, which it marks as matched, and those of the file's allocator if the options
 * want them. They are in an order in which no allocation is seen before its end can be. */
void probe_sites_find(struct symbolizer *symbolizer, struct file *file, struct probe_pattern_vec *patterns,
		      const struct capture_options *options, struct probe_site_vec *sites);
