/* Tells BPF where each sampled process has which file, and where the files' tables are. */
#pragma once

#include "base/table.h"
#include "capture/tables.h"
#include "process/image.h"
#include "sources/bpf/program.h"

struct spaces {
	const struct program *program;
	const struct tables *tables;
	struct table published; /* by PID */
};

void spaces_init(struct spaces *spaces, const struct program *program, const struct tables *tables);
void spaces_deinit(struct spaces *spaces);
/* Publishes the image's mappings under the token of `record`, unless BPF has them. The side-band records up to the
 * time of `record` must have been applied. */
void spaces_publish(struct spaces *spaces, struct image *image, const struct user_stack_record *record);
/* Makes BPF take a new token for the image, and so ask for its mappings again. */
void spaces_invalidate(struct spaces *spaces, const struct image *image);
/* Removes the processes that have ended or are no longer followed. */
void spaces_trim(struct spaces *spaces);
