/* Finds the CPython interpreter among a process's files, and tells BPF of it. The draining thread owns this. */
#pragma once

#include "base/table.h"
#include "process/image.h"

struct pythons {
	int map;
	struct table files; /* ID -> struct python_interpreter *, or NULL for a file with none */
	struct table processes; /* keys of the BPF map that have a PID */
	struct string_vec noted; /* versions that we cannot read */
	uint64_t seen[512]; /* tokens that have been looked at, by their low bits */
};

void pythons_init(struct pythons *pythons, int map);
void pythons_deinit(struct pythons *pythons);
/* Looks at the image's opened files, unless it has for this `token`: that of a sample, or else 0. */
void pythons_examine(struct pythons *pythons, const struct image *image, uint64_t layout, uint64_t token);
/* True for a file that is an interpreter and nothing else, unlike a program with one linked in. */
bool pythons_is_interpreter(struct pythons *pythons, const struct file *file);
/* Forgets the processes that have ended. */
void pythons_trim(struct pythons *pythons);

/* Whether a process is worth examining before its first sample, which may be the only one of a long wait. */
bool pythons_suspect(const struct mapping_vec *mappings);
/* Appends the PIDs of the live processes that are. */
void pythons_list_suspects(struct u32_vec *pids);
