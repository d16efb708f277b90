/* flametap dump */
#include "base/clock.h"
#include "base/text.h"
#include "capture/parked.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/recording.h"
#include "process/procfs.h"
#include "profile/group.h"
#include "report/stack_dump.h"

/* A running thread's saved registers are stale, so it takes a sample to see its stack. */
#define DUMP_FREQUENCY 999
#define LOOK_INTERVAL_US 10000
#define PATIENCE NS_PER_S

struct dump_arguments {
	struct recording_arguments recording;
	bool tasks;
	struct output_arguments output;
};

/* The threads that exist now, and can have a stack. */
static void list_threads(const struct capture_options *options, const struct u32_vec *pids, struct u32_vec *tids)
{
	AUTO_VEC struct u32_vec all = { 0 };
	struct task_status status;

	vec_append(&all, options->tids.items, options->tids.len);
	for (size_t i = 0; !options->tids.len && i < pids->len; i++)
		procfs_threads(pids->items[i], &all);
	vec_each (tid, &all) {
		if (procfs_status(*tid, &status) && status.state != 'Z')
			vec_push(tids, *tid);
	}
}

/* Drops those that have been seen, and moves those that have ended to `ended`. */
static void keep_unseen(const struct profile *profile, struct u32_vec *tids, struct u32_vec *ended)
{
	AUTO_TABLE struct table seen = TABLE_OF_KEYS(uint32_t);
	struct task_status status;

	for (uint32_t i = 0; i < profile->threads.len; i++)
		table_insert(&seen, &profile_thread(profile, i)->tid, NULL);
	for (size_t i = tids->len; i-- > 0;) {
		bool was_seen = table_index(&seen, &tids->items[i]) != TABLE_ABSENT;

		if (!was_seen && procfs_status(tids->items[i], &status) && status.state != 'Z')
			continue;
		if (!was_seen)
			vec_push(ended, tids->items[i]);
		tids->items[i] = tids->items[--tids->len];
	}
}

/* False if one of the named processes or threads has no stack in the dump. */
static bool shows_all(const struct profile *profile, const struct capture_options *options)
{
	const struct u32_vec *ids = options->tids.len ? &options->tids : &options->pids;
	AUTO_TABLE struct table shown = TABLE_OF_KEYS(uint32_t);
	bool is_whole = true;

	vec_each (tick, &profile->timeline) {
		const struct thread *thread = profile_thread(profile, profile_sample(profile, tick->sample)->thread);

		table_insert(&shown, &thread->pid, NULL);
		table_insert(&shown, &thread->tid, NULL);
	}
	vec_each (id, ids) {
		if (table_index(&shown, id) != TABLE_ABSENT)
			continue;
		notice("cannot dump %u: it ended, or no sample caught it", *id);
		is_whole = false;
	}
	return is_whole;
}

/* Those of each process that has a thread in `threads`. */
static struct error *dump_tasks(const struct dump_arguments *arguments, const struct profile *threads, int *status)
{
	AUTO_TABLE struct table seen = TABLE_OF_KEYS(uint32_t);
	AUTO(profile) tasks = profile_create();
	bool has_runtime = false;

	for (uint32_t i = 0; i < threads->threads.len; i++) {
		const struct thread *thread = profile_thread(threads, i);
		bool is_new;

		table_insert(&seen, &thread->pid, &is_new);
		if (is_new && thread->pid)
			TRY(parked_read(thread->pid, profile_string(threads, thread->process), tasks, &has_runtime));
	}
	if (!outputs_use_stdout(&arguments->output))
		stack_dump_print_tasks(tasks, stdout);
	fflush(stdout);
	vec_each (note, &tasks->info.notes)
		notice("%s", profile_string(tasks, *note));
	if (!tasks->samples.len && !tasks->info.notes.len)
		notice(has_runtime ? "no task is parked"
				   : "--tasks finds no Go 1.18 or later, and no CPython 3.8 to 3.15");
	tasks->info.target = profile_add_string(tasks, profile_string(threads, threads->info.target));
	tasks->info.host = profile_add_string(tasks, profile_string(threads, threads->info.host));
	tasks->info.start_time = threads->info.start_time;
	profile_group(&tasks, GROUP_BY_PROCESS);
	if (arguments->output.paths.len && !outputs_write(&arguments->output, tasks, false))
		*status = EXIT_TROUBLE;
	return NULL;
}

static struct error *run_dump(void *parsed, const struct string_vec *operands, int *status)
{
	struct dump_arguments *arguments = parsed;
	struct capture_options *options = &arguments->recording.options;
	CLEANUP(recording_deinit) struct recording recording = { 0 };
	AUTO(profile) profile = profile_create();
	AUTO_VEC struct u32_vec pids = { 0 };
	AUTO_VEC struct u32_vec unseen = { 0 };
	AUTO_VEC struct u32_vec ended = { 0 };

	if (operands->len || (!options->pids.len && !options->tids.len && !options_choose(options)))
		return error_new("dump needs a process: flametap dump -p PID, or --name, --unit or --container");
	if (arguments->output.paths.len && !arguments->tasks)
		return error_new("-o goes with --tasks; for a picture of threads, use record --mode wall");
	TRY(outputs_check(&arguments->output));
	options->mode = MODE_WALL;
	options->frequency = DUMP_FREQUENCY;
	options->timeline = options->symbols.lines = true;
	TRY(recording_prepare(&recording, &arguments->recording, operands, false));
	vec_append(&pids, options->pids.items, options->pids.len);
	TRY(recorder_list_chosen(options, &pids));
	list_threads(options, &pids, &unseen);
	TRY(recording_start(&recording));
	uint64_t give_up = clock_now() + PATIENCE;
	do {
		usleep(LOOK_INTERVAL_US);
		recorder_collect(recording.recorder, profile, false);
		keep_unseen(profile, &unseen, &ended);
	} while (unseen.len && clock_now() < give_up);
	recorder_stop(recording.recorder);
	if (!outputs_use_stdout(&arguments->output))
		stack_dump_print(profile, stdout);
	vec_each (tid, &unseen)
		notice("thread %u was running, but no sample caught it; try again", *tid);
	vec_each (tid, &ended)
		notice("thread %u ended before its stack could be read", *tid);
	*status = shows_all(profile, options) ? 0 : EXIT_TROUBLE;
	if (arguments->tasks)
		return dump_tasks(arguments, profile, status);
	const char *hint = parked_add_notes(profile);
	fflush(stdout);
	if (hint)
		notice("%s", hint);
	return NULL;
}

#define AT(field) offsetof(struct dump_arguments, recording.options.field)

static const struct option_row dump_rows[] = {
	{ "pid", 'p', "PID[,PID...]", option_ids, AT(pids), "These processes, with all their threads." },
	{ "children", 0, NULL, option_flag, AT(children), "Their descendants too." },
	{ "tid", 0, "TID[,TID...]", option_ids, AT(tids), "Only these threads." },
	{ NULL },
};

static const struct option_row task_rows[] = {
	{ "tasks", 0, NULL, option_flag, offsetof(struct dump_arguments, tasks),
	  "Also list parked goroutines and suspended asyncio tasks, with equal stacks together. -o writes them as a "
	  "profile." },
	{ NULL },
};

static const struct option_group groups[] = {
	{ "Target", dump_rows, 0 },
	{ "Target", choice_option_rows, 0 },
	{ "Stacks", stack_option_rows, 0 },
	{ "Tasks", task_rows, 0 },
	{ "Tasks", output_option_rows, offsetof(struct dump_arguments, output) },
	SYMBOL_OPTION_GROUPS(AT(symbols)),
	{ NULL },
};

const struct command dump_command = {
	.name = "dump",
	.summary = "Print the present stack of each thread of a process, without stopping it",
	.usage = "-p PID[,PID...] [OPTION...]\n--name GLOB [OPTION...]",
	.description = "Waiting threads are read where they are, and running ones from a sample. The innermost frame\n"
		       "is first.\n",
	.examples = "  sudo flametap dump -p 812                where is it stuck?\n"
		    "  sudo flametap dump -p 812 --user-only    without the kernel's frames\n"
		    "  sudo flametap dump -p 812 --tasks        goroutines and asyncio tasks too\n",
	.groups = groups,
	.arguments_size = sizeof(struct dump_arguments),
	.run = run_dump,
};
