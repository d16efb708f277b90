/* What /proc says of a task now. A task ID may be any thread's: a process whose leader has exited shows its mappings
 * only through the others. */
#pragma once

#include "process/image.h"

struct task_status {
	uint32_t pid; /* of its process */
	uint32_t local_pid, local_tid; /* in its innermost namespace */
	uint32_t parent, uid, threads;
	bool has_memory; /* it is neither a kernel thread nor a zombie */
	char state;
	char name[64];
};

/* As proc(5) numbers them. */
enum stat_field { STAT_FLAGS = 9, STAT_START_TIME = 22, STAT_START_STACK = 28 };

bool procfs_status(uint32_t task, struct task_status *status);
/* True once no process, not even a zombie, has this PID. One that we may not signal is not gone. */
/* False if reading its mappings or its stat file would block. A process can hold their locks while it waits for a
 * dead mount, in exec or in mmap. The functions here ask this themselves. */
bool procfs_answers(uint32_t task);
bool procfs_is_gone(uint32_t pid);
/* A number from the task's stat file, or 0. */
uint64_t procfs_stat_field(uint32_t task, enum stat_field wanted);
/* mm->start_stack, perhaps with LAYOUT_IS_COMMON; or 0 if the task is gone or has no address space. */
uint64_t procfs_layout(uint32_t task);
/* Appends the executable mappings, in order. The caller owns their origins. */
bool procfs_mappings(uint32_t task, struct mapping_vec *mappings);
/* Appends the numbers in a folder such as /proc or /proc/812/task. */
void procfs_list(const char *folder, struct u32_vec *ids);
void procfs_threads(uint32_t pid, struct u32_vec *ids);
/* A thread of `pid` that still has its address space, `hint` if it has; 0 if there is none. */
uint32_t procfs_live_thread(uint32_t pid, uint32_t hint);
/* The inode number of the task's mount namespace, or 0. */
uint64_t procfs_mount_namespace(uint32_t task);
/* Reads a small file into `buffer`, as a string. */
PRINTF_LIKE(3, 4) bool procfs_read(char *buffer, size_t size, const char *path_format, ...);
