/* The mirror in BPF's maps: where each sampled process has which file, the files' tables, and its runtimes. */
#pragma once

#include "base/table.h"
#include "capture/tables/tables.h"
#include "process/image.h"
#include "sources/bpf/program.h"

struct spaces {
	struct mirror mirror;
	struct program *program;
	const struct tables *tables; /* the owner sets it */
	struct table published; /* by PID */
	uint64_t runtime_versions;
};

void spaces_init(struct spaces *spaces, struct program *program);
void spaces_deinit(struct spaces *spaces);
/* Makes BPF take a new token for the image, and so ask for its mappings again. */
void spaces_invalidate(struct spaces *spaces, const struct image *image);
/* For struct token_source; `context` is the spaces. */
uint64_t spaces_current_token(void *context, uint32_t kernel_pid);
/* Removes the processes that have ended or are no longer followed. */
void spaces_trim(struct spaces *spaces);
