/* Tasks that a runtime schedules itself, and that are on no thread while they wait: goroutines, and asyncio's tasks. */
#pragma once

#include "elf/elf_file.h"
#include "profile/profile.h"
#include "runtimes/memory.h"

#define MOST_TASKS (1 << 22)

struct task_list {
	struct u64_vec addresses;
	uint64_t facts[12]; /* the reader's own */
	const char *trouble; /* why some or all are missing, or NULL */
};

struct parked {
	enum { TASK_GONE, TASK_RUNNING, TASK_PARKED } standing;
	string_id id, reason;
	struct u32_vec frames; /* innermost first */
	bool is_whole;
};

/* The reading of some tasks of one process. */
struct task_visit {
	const void *program;
	uint64_t bias; /* of its file */
	const struct task_list *list;
	const struct memory *live;
	const struct memory *lasting; /* a cache, for what does not change */
	struct profile *profile;
	struct table *known; /* uint64_t[2] -> uint32_t, for the reader to remember frames in */
};

struct task_reader {
	const char *noun; /* "goroutine" */
	/* True for a frame that shows that a process has such tasks. */
	bool (*is_sign)(const char *name, const char *file);
	/* What it needs to know of a file, or NULL if that does not hold the runtime. */
	void *(*open)(struct elf_file *elf);
	void (*close)(void *program);

	/* These run as errands, while the target goes on. The caller reads each task twice, to see that it lay still.
	 */
	void (*list)(const struct task_visit *visit, struct task_list *list);
	void (*read)(const struct task_visit *visit, uint64_t address, struct parked *task);
};
