/* What is being recorded: checks that it exists, tells BPF of it, and notices when it has ended. */
#pragma once

#include "sources/bpf/choice.h"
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
	struct chosen *chosen; /* or NULL */
	uint64_t *known_marks; /* with `chosen`: see targets_list_newcomers() */
	char *description;
};

/* After an error too, the caller calls targets_deinit(). */
MUST_USE struct error *targets_init(struct targets *targets, const struct capture_options *options);
void targets_deinit(struct targets *targets);
void targets_mark(struct targets *targets, const struct program *program);
/* Where targets are marked by PID. */
bool targets_include(const struct program *program, uint32_t pid);
/* Appends the processes that have come to fit --name, --unit or --container since the last call. */
void targets_list_newcomers(struct targets *targets, const struct program *program, struct u32_vec *pids);
/* Appends the marked processes that were not given by their PIDs. */
void targets_list_descendants(const struct targets *targets, const struct program *program, struct u32_vec *pids);
bool targets_have_ended(struct targets *targets, const struct program *program);
