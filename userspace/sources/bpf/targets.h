/* What is being recorded: checks that it exists, tells BPF of it, and notices when it has ended. */
#pragma once

#include "sources/bpf/program.h"

struct target_process {
	uint32_t pid;
	int pidfd; /* -1 once it has ended */
};

struct targets {
	const struct capture_options *options;
	struct VEC(struct target_process) processes;
	int cgroup; /* its folder, or -1 */
	uint64_t cgroup_id;
	bool cgroup_was_populated;
	char *description;
};

/* After an error too, the caller calls targets_deinit(). */
MUST_USE struct error *targets_init(struct targets *targets, const struct capture_options *options);
void targets_deinit(struct targets *targets);
void targets_mark(const struct targets *targets, const struct program *program);
/* Under --children, appends the marked processes that were not named themselves. */
void targets_list_descendants(const struct targets *targets, const struct program *program, struct u32_vec *pids);
bool targets_have_ended(struct targets *targets, const struct program *program);
