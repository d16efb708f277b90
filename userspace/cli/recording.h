/* What the commands that sample have in common: the options for target and mode, and starting the sampler. */
#pragma once

#include "cli/interrupts.h"
#include "cli/launch.h"
#include "cli/options.h"
#include "cli/symbol_options.h"
#include "sources/bpf/recorder.h"

struct recording_arguments {
	struct capture_options options;
	const char *user;
	bool jit_flags;
	uint64_t max_memory;
};

/* These are over struct recording_arguments. */
extern const struct option_row target_option_rows[];
extern const struct option_row choice_option_rows[];
extern const struct option_row sampling_option_rows[];
extern const struct option_row stack_option_rows[];

/* Rows of a command's groups, for the struct recording_arguments at `offset`. */
// clang-format off
#define RECORDING_OPTION_GROUPS(offset) \
	{ "Target", target_option_rows, (offset) }, \
	{ "Target", choice_option_rows, (offset) }, \
	{ "Sampling", sampling_option_rows, (offset) }, \
	{ "Stacks", stack_option_rows, (offset) }, \
	SYMBOL_OPTION_GROUPS((offset) + offsetof(struct recording_arguments, options.symbols))
// clang-format on

/* Zero it first. It must not move once prepared. */
struct recording {
	struct capture_options options;
	struct recorder *recorder;
	struct launch launch; /* launch.pid is 0 without a command */
};

/* Checks the options, and forks the process of the command in `operands`, if there is one. Call it before starting
 * threads or changing signals. After an error, launch.status is the one to exit with, or 0. */
MUST_USE struct error *recording_prepare(struct recording *recording, const struct recording_arguments *arguments,
					 const struct string_vec *operands, bool stdout_to_stderr);
/* Starts the sampler, and then the command. */
MUST_USE struct error *recording_start(struct recording *recording);
/* The end of a recording never ends its command. After a signal, this waits only briefly. Sets launch.status. */
void recording_wait_for_command(struct recording *recording, struct interrupts *interrupts);
void recording_deinit(struct recording *recording);
