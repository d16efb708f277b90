/* The threads of a recording, and the code that each process has mapped, as of the last record. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

struct region {
	uint64_t start, end, offset;
	uint32_t binary;
};

struct address_space {
	size_t threads;
	string_id name;
	struct VEC(struct region) regions; /* sorted, disjoint */
};

struct task {
	uint32_t pid;
	string_id name;
	struct address_space *space;
	uint64_t ended; /* or 0 */
};

/* A zeroed one is ready. */
struct tasks {
	struct table by_tid;
	size_t regions; /* of all processes */
	size_t ended_since_sweep;
};

void tasks_deinit(struct tasks *tasks);
/* It makes up one that it has not heard of. The pointer is valid until the next call of any of these. */
struct task *tasks_get(struct tasks *tasks, uint32_t pid, uint32_t tid);

/* `parent` is a copy of the task that made the new one. */
MUST_USE struct error *tasks_fork(struct tasks *tasks, struct task parent, uint32_t pid, uint32_t tid, bool inherits);
void tasks_name(struct tasks *tasks, uint32_t pid, uint32_t tid, string_id name, bool is_exec);
void tasks_exit(struct tasks *tasks, uint32_t tid, uint64_t time);
MUST_USE struct error *tasks_map(struct tasks *tasks, struct address_space *space, struct region region);

/* NULL if no code is there. */
const struct region *tasks_find_region(const struct address_space *space, uint64_t address);
