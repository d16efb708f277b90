/* flametap record */
#include "base/backlog.h"
#include "base/budget.h"
#include "base/clock.h"
#include "base/destination.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "cli/flight.h"
#include "cli/interrupts.h"
#include "cli/outputs.h"
#include "cli/recording.h"
#include "cli/rotation.h"
#include "process/procfs.h"
#include "profile/timeline.h"
#include "report/summary.h"

#include <poll.h>
#include <sys/resource.h>

#define COLLECT_INTERVAL (2 * NS_PER_S)
#define STATUS_INTERVAL (200 * NS_PER_MS)
#define NEVER UINT64_MAX

struct record_arguments {
	struct recording_arguments recording;
	struct output_arguments output;
	struct grouping_arguments grouping;
	struct flight_arguments flight;
	uint64_t duration, every, keep;
};

struct run {
	const struct record_arguments *arguments;
	struct output_arguments output;
	struct recording recording;
	struct interrupts interrupts;
	struct VEC(struct rotation) rotations; /* for each output, under --every or --last */
	struct flight flight;
	struct profile *profile;
	struct output_progress progress;
	atomic_bool is_writing;
	bool write_failed, was_cut_short;
};

static void free_paths(struct string_vec *paths)
{
	vec_each (path, paths)
		free((void *)*path);
	vec_free(paths);
}

static void run_deinit(struct run *run)
{
	recording_deinit(&run->recording);
	backlog_flush();
	interrupts_deinit(&run->interrupts);
	vec_each (rotation, &run->rotations)
		rotation_deinit(rotation);
	vec_free(&run->rotations);
	flight_deinit(&run->flight);
	free_paths(&run->output.paths);
	profile_destroy(run->profile);
}

static struct error *plan_outputs(struct run *run)
{
	static const char *defaults[] = { "flametap-%Y%m%d-%H%M%S.speedscope.json", "flametap-%Y%m%d-%H%M%S.svg" };
	const struct record_arguments *arguments = run->arguments;
	bool is_default = arguments->output.paths.len == 0;
	struct string_vec given =
		is_default ? (struct string_vec){ defaults, ARRAY_LEN(defaults) } : arguments->output.paths;
	bool is_series = arguments->every || arguments->flight.last;
	time_t now = time(NULL);

	if (arguments->keep && !is_series)
		return error_new("--keep goes with --every or --last");
	if (arguments->every && arguments->flight.last)
		return error_new("--every writes all of a recording and --last only its end: give one of them");
	if (arguments->recording.options.leaks && arguments->flight.last)
		return error_new("--leaks needs all of a recording, and --last keeps only its end: use --every");
	if (is_default && arguments->output.format)
		return error_new("--format goes with -o: add -o FILE, or -o - for standard output");
	run->output = arguments->output;
	run->output.paths = (struct string_vec){ 0 };
	run->output.write.lines = arguments->recording.options.symbols.lines;
	vec_each (path, &given) {
		vec_push(&run->output.paths, is_default || is_series ? rotation_format(*path, now) : mem_string(*path));
		if (!is_series)
			continue;
		if (arguments->every && !strchr(*path, '%'))
			return error_new("--every would write %s over and over: put the time in the name, as in "
					 "-o 'DIR/%%Y%%m%%d-%%H%%M%%S.pb.gz'",
					 *path);
		if (arguments->flight.when_cpu >= 0 && destination_is_stream(*path))
			return error_new("--when-cpu writes a file each time, so it cannot write to %s", *path);
		vec_push(&run->rotations, { 0 });
		rotation_init(&vec_last(&run->rotations), *path, arguments->keep);
	}
	return outputs_check(&run->output);
}

/* A wrong --metric must show before the recording, not after it. */
static struct error *check_metric(const struct run *run)
{
	AUTO(profile) empty = profile_create();

	recorder_add_metrics(&run->recording.options, empty);
	return grouping_apply(&run->arguments->grouping, &empty);
}

static void begin_next_profile(struct run *run)
{
	struct profile *next = profile_create();

	profile_destroy(run->profile);
	run->profile = next;
	run->is_writing = false;
}

/* The next file of each series, named by the time `at`. */
static void write_series(struct run *run, time_t at)
{
	run->is_writing = true;
	error_report(grouping_apply(&run->arguments->grouping, &run->profile));
	vec_each (rotation, &run->rotations) {
		if (destination_is_stream(rotation->pattern)) {
			notice("%s is written only at the end", rotation->pattern);
			continue;
		}
		AUTO_FREE char *name = rotation_next(rotation, at);
		const char *path = name;
		struct output_arguments one = run->output;

		one.paths = (struct string_vec){ &path, 1 };
		/* A rescue in every interval would fill the temporary folder too. */
		if (outputs_write(&one, run->profile, !run->write_failed))
			rotation_add(rotation, path);
		else
			run->write_failed = true;
	}
	begin_next_profile(run);
}

static void write_interval(struct run *run)
{
	write_series(run, (time_t)(run->profile->info.start_time / NS_PER_S));
}

static void keep_slice(struct run *run)
{
	struct profile *slice = run->profile;

	run->profile = profile_create();
	flight_add(&run->flight, slice);
}

static void fly(struct run *run)
{
	keep_slice(run);
	if (!flight_is_due(&run->flight))
		return;
	flight_read(&run->flight, &run->profile, false);
	write_series(run, time(NULL));
}

/* From here on it is written as any other recording is, under the next names. */
static void end_flight(struct run *run)
{
	keep_slice(run);
	flight_read(&run->flight, &run->profile, true);
	for (size_t i = 0; i < run->rotations.len; i++) {
		char *name = rotation_next(&run->rotations.items[i], time(NULL));

		free((void *)run->output.paths.items[i]);
		run->output.paths.items[i] = name;
	}
}

/* For when the main thread cannot go on. */
static void save_what_there_is(void *context)
{
	struct run *run = context;
	bool is_first = !run->is_writing && !run->was_cut_short;

	run->was_cut_short = true;
	if (is_first && run->flight.is_flying)
		end_flight(run);
	struct profile *profile = run->profile;
	if (is_first) {
		timeline_restore_order(profile);
		profile_add_once(profile, &profile->info.notes,
				 mem_was_short() ? "flametap ran out of memory, so the last samples are missing."
						 : "flametap was held up by a call that did not return, so the last "
						   "samples are missing.");
		notice("%s", profile_string(profile, vec_last(&profile->info.notes)));
	}
	if (run->arguments->every && !run->is_writing)
		write_interval(run);
	else if (run->arguments->every)
		outputs_write_rest(&(struct output_arguments){ 0 }, profile, &run->progress);
	else
		outputs_write_rest(&run->output, profile, &run->progress);
}

/* --every and --last free their profiles as they go, so only a failed allocation ends those. */
static bool lacks_memory(struct run *run)
{
	if (!mem_was_short() && (run->rotations.len || budget_level() < BUDGET_OVER))
		return false;
	AUTO_FREE char *note = mem_printf("The recording ended early, at the limit of flametap's memory (%s). Raise "
					  "--max-memory or ulimit -v, or write it in parts with --every.",
					  text_bytes((double)budget_limit()).text);
	profile_add_once(run->profile, &run->profile->info.notes, note);
	run->write_failed = true;
	return true;
}

static void show_status(const struct run *run, uint64_t elapsed)
{
	struct recorder_progress progress = recorder_progress(run->recording.recorder);

	/* The cursor goes back to the start, so that what the command prints writes over the line. */
	fprintf(stderr, "\r\033[KRecording: %.1f s, %s samples, %s lost. Ctrl-C stops.\r", (double)elapsed / NS_PER_S,
		text_count((double)progress.taken).text, text_count((double)progress.lost).text);
}

static uint64_t earliest(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* False if the recording is over. */
static bool sleep_until(struct run *run, uint64_t time)
{
	struct pollfd fds[] = { { run->interrupts.fd, POLLIN },
				{ recorder_ended_fd(run->recording.recorder), POLLIN },
				{ run->flight.is_flying ? run->flight.signal_fd : -1, POLLIN } };
	uint64_t now = clock_now();
	uint64_t left = time > now ? time - now : 0;

	ppoll(fds, ARRAY_LEN(fds), &(struct timespec){ (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) }, NULL);
	return !fds[0].revents && !fds[1].revents;
}

static void sample(struct run *run)
{
	const struct record_arguments *arguments = run->arguments;
	struct recorder *recorder = run->recording.recorder;
	bool is_terminal = isatty(STDERR_FILENO);
	uint64_t start = recorder_start_time(recorder);
	uint64_t end = arguments->duration ? start + arguments->duration : NEVER;
	uint64_t next_file = arguments->every ? start + arguments->every : NEVER;
	bool is_flying = run->flight.is_flying;
	uint64_t interval = is_flying ? flight_slice_time(&run->flight) : COLLECT_INTERVAL;
	uint64_t next_collection = start + interval;
	uint64_t next_status = is_terminal ? start + STATUS_INTERVAL : NEVER;

	run->interrupts.end = end;
	run->interrupts.phase = PHASE_COLLECTING;
	while (sleep_until(run, earliest(earliest(end, next_file), earliest(next_collection, next_status)))) {
		uint64_t now = clock_now();

		if (now >= end)
			break;
		if (now >= next_collection || now >= next_file || (is_flying && flight_take_signal(&run->flight))) {
			recorder_collect(recorder, run->profile, now < next_file && !is_flying);
			next_collection = clock_now() + interval;
			if (lacks_memory(run))
				break;
			if (is_flying)
				fly(run);
		}
		if (now >= next_file) {
			write_interval(run);
			next_file += ((now - next_file) / arguments->every + 1) * arguments->every;
		}
		if (now >= next_status) {
			show_status(run, now - start);
			next_status = now + STATUS_INTERVAL;
		}
	}
	recorder_stop(recorder);
	run->interrupts.stopping = true;
	if (is_terminal)
		fputs("\r\033[K", stderr);
}

static void print_own_cost(const struct recorder *recorder)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	fprintf(stderr, "flametap itself used %s of CPU time, and at most %s of memory plus %s in the kernel.\n",
		text_time((double)clock_read(CLOCK_PROCESS_CPUTIME_ID)).text,
		text_bytes((double)usage.ru_maxrss * 1024).text,
		text_bytes((double)recorder_kernel_memory(recorder)).text);
}

/* It comes before the grouping, whose root frames are no functions, and is weighed by --metric. */
static void print_summary(struct run *run)
{
	struct grouping_arguments weighing = { .metric = run->arguments->grouping.metric };

	error_report(grouping_apply(&weighing, &run->profile));
	AUTO_FREE char *summary = summary_text(run->profile);
	fputs(summary, stderr);
}

/* With --every, only the last interval is left, and a summary of that would pass for the whole. */
static void print_accounts(const struct recorder *recorder)
{
	struct recorder_progress total = recorder_progress(recorder);

	fprintf(stderr, "Samples in all intervals: %s taken, %s reported, %s lost.\n",
		text_count((double)total.taken).text, text_count((double)(total.taken - total.lost)).text,
		text_count((double)total.lost).text);
}

static void finish(struct run *run)
{
	struct recorder *recorder = run->recording.recorder;

	recorder_collect(recorder, run->profile, false);
	if (run->flight.is_flying)
		end_flight(run);
	run->interrupts.phase = PHASE_WRITING;
	if (run->interrupts.hurry)
		profile_add_once(
			run->profile, &run->profile->info.notes,
			"Interrupted while reading symbols: addresses stand in for the names that were not read.");
	if (run->arguments->every)
		print_accounts(recorder);
	else
		print_summary(run);
	recorder_print_advice(recorder, run->profile);
	if (run->arguments->every) {
		write_interval(run);
	} else {
		run->is_writing = true;
		error_report(grouping_apply(&run->arguments->grouping, &run->profile));
		run->write_failed |= !outputs_write_rest(&run->output, run->profile, &run->progress);
		for (size_t i = 0; run->progress.written == run->rotations.len && i < run->rotations.len; i++)
			rotation_add(&run->rotations.items[i], run->output.paths.items[i]);
	}
	run->interrupts.context = NULL;
	print_own_cost(recorder);
}

static struct error *record(struct run *run, const struct string_vec *operands)
{
	TRY(recording_prepare(&run->recording, &run->arguments->recording, operands,
			      outputs_use_stdout(&run->arguments->output)));
	TRY(plan_outputs(run));
	run->recording.options.symbols.lines |= run->output.with_source;
	run->recording.options.timeline |= outputs_have_time_axis(&run->output);
	TRY(check_metric(run));
	TRY(flight_init(&run->flight, &run->arguments->flight, &run->recording.options));
	backlog_begin();
	TRY(interrupts_start(&run->interrupts));
	run->recording.options.symbols.hurry = &run->interrupts.hurry;
	run->recording.options.symbols.addresses = outputs_keep_addresses(&run->output);
	run->recording.options.duration = run->arguments->duration;
	/* A signal during the start must reach the command too, or it would be let go and then left running. */
	run->interrupts.command = run->recording.launch.pid;
	struct error *error = recording_start(&run->recording);
	if (error) {
		run->interrupts.command = 0;
		return error;
	}
	interrupts_insure(&run->interrupts, save_what_there_is, run);
	sample(run);
	finish(run);
	recorder_destroy(TAKE(run->recording.recorder));
	recording_wait_for_command(&run->recording, &run->interrupts);
	return NULL;
}

static struct error *run_record(void *arguments, const struct string_vec *operands, int *status)
{
	CLEANUP(run_deinit) struct run run = { .arguments = arguments, .profile = profile_create() };
	struct error *error = record(&run, operands);

	*status = run.recording.launch.status;
	if (!*status && (error || run.write_failed))
		*status = EXIT_TROUBLE;
	error_report(error);
	return NULL;
}

#define AT(field) offsetof(struct record_arguments, field)

static const struct option_row leak_rows[] = {
	{ "leaks", 0, NULL, option_flag, AT(recording.options.leaks),
	  "Record the bytes that each stack allocated and still holds at the end, from malloc, operator new and mmap. "
	  "It "
	  "includes --allocs, and costs about three times as much." },
	{ NULL },
};

static const struct option_row length_rows[] = {
	{ "duration", 'd', "TIME", option_duration, AT(duration),
	  "Stop after this long: 10 (seconds), 500ms, 2m. Otherwise at Ctrl-C, or when the target ends." },
	{ "every", 0, "TIME", option_duration, AT(every),
	  "Write a file for each interval, with no gap. Each -o is then a strftime pattern for the interval's start." },
	{ "keep", 0, "N", option_positive, AT(keep),
	  "With --every or --last: remove all but the newest N files that each pattern made." },
	{ NULL },
};

static const struct option_group groups[] = {
	RECORDING_OPTION_GROUPS(AT(recording)),
	{ "Memory", leak_rows, 0 },
	{ "Length", length_rows, 0 },
	{ "Length", flight_option_rows, AT(flight) },
	{ "Output", output_option_rows, AT(output) },
	{ "Output", grouping_option_rows, AT(grouping) },
	{ NULL },
};

const struct command record_command = {
	.name = "record",
	.summary = "Sample a process, a command, a cgroup or the whole machine, and write the profile",
	.usage = "-p PID[,PID...] [OPTION...]\n-a [OPTION...]\n--name GLOB [OPTION...]\n"
		 "--cgroup PATH [OPTION...]\n[OPTION...] -- COMMAND [ARGUMENT...]",
	.description =
		"Without -o it writes flametap-DATE-TIME.speedscope.json and .svg. A summary goes to standard error.\n"
		"With a command, the exit status is the command's, unless an output could not be written.\n",
	.examples = "  sudo flametap record -p 812 -d 10                       ten seconds of one process\n"
		    "  sudo flametap record -a -o machine.html                 the whole machine, until Ctrl-C\n"
		    "  sudo flametap record --user alice -- make -j8           a command and all that it starts\n"
		    "  sudo flametap record -p 812 -d 10 --mode wall           where it waits, too\n"
		    "  sudo flametap record --count-calls 'parse_*' -- ./app   exact call counts\n"
		    "  sudo flametap record -a --every 60s --keep 60 -o 'profiles/%Y%m%d-%H%M%S.pb.gz'\n"
		    "  sudo flametap record -p 812 --last 30s --when-cpu 80    the seconds around each spike\n",
	.groups = groups,
	.defaults = &(const struct record_arguments){ .flight.when_cpu = -1 },
	.runs_command = true,
	.arguments_size = sizeof(struct record_arguments),
	.run = run_record,
};
