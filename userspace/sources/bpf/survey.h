/* What must be known of the targets before sampling begins: their mappings and runtimes, and where to probe them. */
#pragma once

#include "sources/bpf/drain.h"

struct survey {
	const struct capture_options *options;
	const struct targets *targets;
	const struct program *program;
	struct drain *drain; /* not yet started */
	struct probes *probes; /* or NULL */
};

MUST_USE struct error *survey_targets(const struct survey *survey);
