#include "cli/recording.h"

#include "base/backlog.h"
#include "base/budget.h"
#include "base/clock.h"
#include "runtimes/runtime.h"
#include "sources/perf/event_kinds.h"

#include <poll.h>

/* How long a command gets to act on a signal before flametap leaves it running. */
#define SIGNAL_GRACE (2 * NS_PER_S)

#define AT(field) offsetof(struct recording_arguments, field)

const struct option_row target_option_rows[] = {
	{ "pid", 'p', "PID[,PID...]", option_ids, AT(options.pids),
	  "These processes, with all their threads, later ones too." },
	{ "children", 0, NULL, option_flag, AT(options.children),
	  "With -p, --name, --unit or --container: their descendants too, present and future." },
	{ "tid", 0, "TID[,TID...]", option_ids, AT(options.tids), "Only these threads." },
	{ "all", 'a', NULL, option_flag, AT(options.all),
	  "The whole machine, kernel threads too. Inside a PID namespace: that namespace and those nested in it." },
	{ "idle", 0, NULL, option_flag, AT(options.idle), "With -a: the idle task too." },
	{ "cgroup", 0, "PATH", option_string, AT(options.cgroup), "A cgroup v2 and those below it." },
	{ "user", 0, "NAME", option_string, AT(user), "Run the command as this user instead of root." },
	{ "jit-flags", 0, NULL, option_flag, AT(jit_flags),
	  "Make Node, .NET and the JVM in the command name their code, through the environment." },
	{ NULL },
};

const struct option_row choice_option_rows[] = {
	{ "name", 0, "GLOB[,GLOB...]", option_strings, AT(options.names),
	  "The processes with such a name, as 'ps -eo comm' shows it. A recording includes later ones." },
	{ "unit", 0, "NAME[,NAME...]", option_strings, AT(options.units),
	  "The processes of a systemd unit, such as nginx or user.slice. A recording goes on through a restart." },
	{ "container", 0, "ID[,ID...]", option_strings, AT(options.containers),
	  "The processes of the container whose ID begins so." },
	{ NULL },
};

const struct option_row sampling_option_rows[] = {
	{ "frequency", 'F', "HZ", option_positive, AT(options.frequency),
	  "Samples a second on each CPU. The default is 99, and 999 for a command." },
	{ "mode", 0, "cpu|off-cpu|wall", option_choice, AT(options.mode),
	  "Weigh stacks by time on a CPU (the default), by time spent waiting, or by both." },
	{ "min-wait", 0, "TIME", option_duration, AT(options.min_wait),
	  "Drop waits shorter than this, such as 1ms, and report their sum." },
	{ "wakers", 0, NULL, option_flag, AT(options.wakers),
	  "With --mode off-cpu or wall: continue each wait's stack with that of the thread or interrupt that ended "
	  "it." },
	{ "event", 'e', "EVENT", option_string, AT(options.event),
	  "Sample another event than CPU time: page-faults, major-faults, context-switches, cpu-migrations or any "
	  "tracepoint as CATEGORY:NAME, each of them by default; with a PMU also cycles, instructions, cache-misses or "
	  "branch-misses." },
	{ "period", 0, "N", option_positive, AT(options.period), "Take one sample in N events, instead of -F." },
	{ "count-calls", 0, "GLOB[,GLOB...]", option_strings, AT(options.count_calls),
	  "Count the calls of matching functions exactly, 64 functions at most. libfoo.so:GLOB looks in one file, and "
	  "FN:arg1 also gives the distribution of an integer argument (FN:arg1:int for a signed 32-bit one). Each "
	  "call costs the target some microseconds." },
	{ "allocs", 0, NULL, option_flag, AT(options.allocs),
	  "Also record the bytes that each stack allocates through malloc and its kin. Each allocation costs the "
	  "target about 2 to 7 microseconds, so a program that makes millions of them runs many times slower." },
	{ "timeline", 0, NULL, option_flag, AT(options.timeline),
	  "Keep each thread's samples in time order. Memory then grows with the length of the recording." },
	{ "max-memory", 0, "SIZE", option_size, AT(max_memory),
	  "Keep flametap's own memory under this, such as 256M: near it, caches go and new code gets no names. The "
	  "default is half of what the machine and flametap's cgroup have free." },
	{ NULL },
};

const struct option_row stack_option_rows[] = {
	{ "unwind", 0, "auto|fp|copy", option_choice, AT(options.unwind),
	  "Walk user stacks by unwind tables in the kernel (the default), by frame pointers alone, or from copies." },
	{ "user-only", 0, NULL, option_flag, AT(options.user_only), "Drop the kernel's half of each stack." },
	{ "kernel-only", 0, NULL, option_flag, AT(options.kernel_only), "Drop the user's half of each stack." },
	{ "titles", 0, NULL, option_flag, AT(options.titles),
	  "Label processes by their command lines instead of their names. Those can hold secrets." },
	{ "show-interpreter", 0, NULL, option_flag, AT(options.show_interpreter),
	  "Keep an interpreter's own native frames beside the functions that it runs." },
	{ NULL },
};

static struct error *check_target(const struct recording_arguments *arguments, bool has_command)
{
	const struct capture_options *options = &arguments->options;
	int targets = (options->pids.len || options->tids.len) + options->all + (options->cgroup != NULL) +
		      has_command + options_choose(options);

	if (targets == 0)
		return error_new("nothing to record: give -p PID, --name GLOB, --unit NAME, --container ID, -a, "
				 "--cgroup PATH or -- COMMAND");
	if (targets > 1)
		return error_new("more than one target: give only one of -p, --name, --unit, --container, -a, --cgroup "
				 "and a command (-d sets the length)");
	if (options->children && (options->all || options->cgroup || options->tids.len))
		return error_new("--children goes with -p, and not with --tid");
	if (options->idle && !options->all)
		return error_new("--idle goes with -a");
	if (arguments->user && !has_command)
		return error_new("--user goes with a command: flametap record --user NAME -- COMMAND");
	if (arguments->jit_flags && !has_command)
		return error_new("--jit-flags goes with a command: a running process cannot take new flags");
	return NULL;
}

static struct error *check_sampling(const struct capture_options *options)
{
	bool has_probes = options_have_probes(options);

	if (options->user_only && options->kernel_only)
		return error_new("--user-only and --kernel-only together leave nothing: give one of them");
	if (options->period && options->frequency)
		return error_new("--period and -F both set the rate: give one of them");
	if (options->min_wait && options->mode == MODE_CPU)
		return error_new("--min-wait goes with --mode off-cpu or --mode wall");
	if (options->wakers && options->mode == MODE_CPU)
		return error_new("--wakers goes with --mode off-cpu or --mode wall");
	if (event_is_tracepoint(options->event) && options->frequency)
		return error_new("a tracepoint has no rate to set with -F: use --period N to take one hit in N");
	if (!event_is_clock(options->event) && options->mode != MODE_CPU)
		return error_new("-e %s cannot be added to waiting time: leave out --mode", options->event);
	if (has_probes && (options->all || options->cgroup))
		return error_new("--count-calls, --allocs and --leaks would slow every process down: name the "
				 "target with --name, or with -p or a command");
	if (options->leaks && options->tids.len)
		return error_new("--leaks must see every thread, since any may free a block: leave out --tid");
	if (has_probes && options->kernel_only)
		return error_new("--count-calls, --allocs and --leaks need user stacks: leave out --kernel-only");
	return NULL;
}

struct error *recording_prepare(struct recording *recording, const struct recording_arguments *arguments,
				const struct string_vec *operands, bool stdout_to_stderr)
{
	struct launch_options command = { operands->items, arguments->user, stdout_to_stderr };
	struct capture_options *options = &recording->options;

	*options = arguments->options;
	options->allocs |= options->leaks;
	TRY(check_target(arguments, operands->len > 0));
	TRY(check_sampling(options));
	if (arguments->max_memory && arguments->max_memory < BUDGET_LEAST)
		return error_new("--max-memory is too small to sample in: give %uM or more",
				 (unsigned)(BUDGET_LEAST >> 20));
	budget_set(arguments->max_memory);
	if (!operands->len)
		return NULL;
	each_runtime (runtime, set_flags) {
		if (arguments->jit_flags)
			runtime->set_flags();
	}
	TRY(launch_prepare(&recording->launch, &command));
	options->command_pid = (uint32_t)recording->launch.pid;
	options->command_path = recording->launch.path;
	options->children = false;
	bool needs_libraries = options_have_probes(options) || event_is_kernel_count(options->event);
	each_runtime (runtime, suspect)
		needs_libraries |= runtime->suspect(options->command_path);
	if (needs_libraries)
		launch_list_libraries(&recording->launch, &command, &options->command_libraries);
	return NULL;
}

struct error *recording_start(struct recording *recording)
{
	TRY(recorder_start(&recording->options, &recording->recorder));
	return recording->launch.pid ? launch_release(&recording->launch) : NULL;
}

static bool is_signalled(const struct interrupts *interrupts, int milliseconds)
{
	return poll(&(struct pollfd){ interrupts->fd, POLLIN }, 1, milliseconds) > 0;
}

void recording_wait_for_command(struct recording *recording, struct interrupts *interrupts)
{
	struct launch *launch = &recording->launch;

	interrupts->phase = PHASE_PARTING;
	if (!launch_reap(launch, false) && !is_signalled(interrupts, 0))
		notice("the recording is over, and %s (PID %d) goes on; waiting for it to end", launch->path,
		       launch->pid);
	while (!launch_reap(launch, false) && !is_signalled(interrupts, 10))
		backlog_retry();
	for (uint64_t give_up = clock_now() + SIGNAL_GRACE; !launch_reap(launch, false); usleep(10000)) {
		if (clock_now() >= give_up) {
			notice("%s (PID %d) has not ended, and is left running", launch->path, launch->pid);
			break;
		}
	}
	interrupts->command = 0;
	interrupts->phase = PHASE_WRITING;
}

void recording_deinit(struct recording *recording)
{
	recorder_destroy(TAKE(recording->recorder));
	launch_deinit(&recording->launch);
	vec_each (path, &recording->options.command_libraries)
		free((void *)*path);
	vec_free(&recording->options.command_libraries);
}
