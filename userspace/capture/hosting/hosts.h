/* Finds which processes host which runtimes, and tells BPF where those keep things. The draining thread owns this. */
#pragma once

#include "capture/errands.h"
#include "capture/mirror.h"
#include "capture/options.h"
#include "capture/tables/tables.h"
#include "runtimes/runtime.h"

struct hosts {
	/* Set by the owner. */
	const struct mirror *mirror;
	struct errands *errands;
	struct tables *tables;

	struct table files; /* ID -> struct findings *, or NULL for a file with no runtime */
	struct table processes; /* struct runtime_process_key -> struct host */
	struct interner refusals; /* those that have been printed */
	uint64_t seen[512]; /* tokens that have been looked at, by their low bits */
};

void hosts_init(struct hosts *hosts);
void hosts_deinit(struct hosts *hosts);
/* Looks at the image's opened files, unless it has for this `token`: that of a sample, or else 0. */
void hosts_examine(struct hosts *hosts, const struct image *image, uint64_t layout, uint64_t token);
/* What BPF has, or last had, for a process; or NULL. Valid until the next change. */
const struct runtime_process *hosts_find(const struct hosts *hosts, uint32_t pid, uint64_t layout);
/* Tries to attach to the JITs that the process awaits, unless that has failed since the sample. True until it is over.
 */
bool hosts_attach(struct hosts *hosts, const struct user_stack_record *record);
/* True for a file that is the interpreter of one of these runtimes, given as bits, and nothing else. */
bool hosts_is_interpreter(struct hosts *hosts, const struct file *file, uint32_t runtimes);
/* Looks for runtimes in the file now, rather than when a sample needs that. */
void hosts_learn_file(struct hosts *hosts, const struct file *file);
/* What a runtime found in the file, or NULL. */
const struct recognition *hosts_recognition(struct hosts *hosts, const struct file *file, enum runtime_kind kind);
/* Forgets the processes that have ended. */
void hosts_trim(struct hosts *hosts);

/* The runtimes, as bits, for which a process is worth examining before its first sample, which may be the only one of a
 * long wait. */
uint32_t hosts_suspect(const struct mapping_vec *mappings);
uint32_t hosts_suspect_process(uint32_t pid);
/* Those whose walkers a recording should start with. */
uint32_t hosts_foretell(const struct capture_options *options);
/* Appends the files that may hold the command's runtime, if it seems to be one. The caller frees each. */
void hosts_foretell_files(const struct capture_options *options, struct string_vec *paths);
/* Appends the PIDs of the live processes that have any. */
void hosts_list_suspects(struct u32_vec *pids);
