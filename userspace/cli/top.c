/* flametap top */
#include "base/clock.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "cli/interrupts.h"
#include "cli/outputs.h"
#include "cli/recording.h"
#include "cli/rotation.h"
#include "top/recent.h"
#include "top/viewer.h"

#include <fcntl.h>
#include <poll.h>

/* The first picture comes sooner than the others. */
#define FIRST_REFRESH (300 * NS_PER_MS)
/* SIGWINCH may go to another thread, so a resize is noticed only by looking. */
#define LOOK_INTERVAL_MS 100

struct top_arguments {
	struct recording_arguments recording;
	struct grouping_arguments grouping;
	struct string_vec outputs;
	uint64_t interval, window;
};

struct run {
	const struct top_arguments *arguments;
	struct recording recording;
	struct interrupts interrupts;
	struct recent recent;
	struct viewer viewer;
	struct screen *screen;
	struct VEC(struct rotation) outputs;
	bool is_over;
};

static void run_deinit(struct run *run)
{
	screen_close(run->screen);
	recording_deinit(&run->recording);
	interrupts_deinit(&run->interrupts);
	recent_clear(&run->recent);
	viewer_deinit(&run->viewer);
	vec_each (output, &run->outputs)
		rotation_deinit(output);
	vec_free(&run->outputs);
}

/* The command must neither take our keys nor write over the picture. Its output goes to standard error if that is
 * redirected, and otherwise nowhere. */
static struct error *prepare_off_terminal(struct run *run, const struct string_vec *operands)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO_CLOSE int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	dup2(null, STDIN_FILENO);
	if (isatty(STDERR_FILENO))
		dup2(null, STDERR_FILENO);
	struct error *error = recording_prepare(&run->recording, &run->arguments->recording, operands, true);
	dup2(input, STDIN_FILENO);
	dup2(errors, STDERR_FILENO);
	return error;
}

static struct error *plan_outputs(struct run *run)
{
	static const char *defaults[] = { "flametap-%Y%m%d-%H%M%S.svg", "flametap-%Y%m%d-%H%M%S.speedscope.json" };
	const struct string_vec *given = &run->arguments->outputs;
	struct string_vec patterns = given->len ? *given : (struct string_vec){ defaults, ARRAY_LEN(defaults) };

	vec_each (pattern, &patterns) {
		AUTO_FREE char *name = rotation_format(*pattern, time(NULL));
		const char *path = name;

		/* A folder that cannot be written must not keep anyone from watching, unless they asked for it. */
		if (given->len)
			TRY(outputs_check(&(struct output_arguments){ .paths = { &path, 1 } }));
		vec_push(&run->outputs, { .pattern = *pattern });
	}
	return NULL;
}

static struct error *show_recent(struct run *run)
{
	struct profile *profile = recent_merge(&run->recent);

	recorder_add_metrics(&run->recording.options, profile);
	struct error *error =
		grouping_apply(&(struct grouping_arguments){ .metric = run->arguments->grouping.metric }, &profile);
	viewer_set_profile(&run->viewer, profile);
	return error;
}

static void collect(struct run *run)
{
	recorder_collect(run->recording.recorder, recent_current(&run->recent, clock_now()), false);
}

static void refresh(struct run *run)
{
	collect(run);
	if (!run->viewer.is_paused)
		error_report(show_recent(run));
}

static void reset(struct run *run)
{
	if (run->viewer.has_ended) {
		viewer_set_message(&run->viewer, mem_string("The target has ended, so its samples are kept."));
		return;
	}
	collect(run);
	recent_clear(&run->recent);
	run->viewer.is_paused = false;
	refresh(run);
}

static void save(struct run *run)
{
	AUTO(profile) profile = listing_extract(run->viewer.listing, &run->viewer.choices);
	struct output_arguments output = { .write.lines = run->recording.options.symbols.lines };
	time_t now = time(NULL);

	error_report(grouping_apply(&run->arguments->grouping, &profile));
	vec_each (pattern, &run->outputs)
		vec_push(&output.paths, rotation_next(pattern, now));
	outputs_write(&output, profile, true);
	vec_each (path, &output.paths)
		free((void *)*path);
	vec_free(&output.paths);
}

/* True if there was a key. */
static bool read_keys(struct run *run)
{
	bool any = false;

	for (int key; !run->is_over && (key = screen_read_key(run->screen)) != PRESSED_NOTHING; any = true) {
		bool was_paused = run->viewer.is_paused;
		enum viewer_request request = viewer_press(&run->viewer, key);

		if (request == REQUEST_RESET)
			reset(run);
		else if (request == REQUEST_SAVE)
			save(run);
		else if (was_paused && !run->viewer.is_paused)
			error_report(show_recent(run));
		run->is_over = request == REQUEST_QUIT;
	}
	return any;
}

/* True if the target has just ended. */
static bool wait_for_news(struct run *run)
{
	struct pollfd fds[] = {
		{ STDIN_FILENO, POLLIN },
		{ run->interrupts.fd, POLLIN },
		{ run->viewer.has_ended ? -1 : recorder_ended_fd(run->recording.recorder), POLLIN },
	};

	poll(fds, ARRAY_LEN(fds), LOOK_INTERVAL_MS);
	run->is_over |= (fds[0].revents & ~POLLIN) || fds[1].revents;
	return fds[2].revents;
}

static void watch(struct run *run)
{
	uint64_t next_refresh = clock_now() + FIRST_REFRESH;

	refresh(run);
	viewer_draw(&run->viewer, run->screen);
	while (!run->is_over) {
		bool has_ended = wait_for_news(run);
		bool is_due = !run->viewer.has_ended && (has_ended || clock_now() >= next_refresh);

		if (has_ended) {
			recorder_stop(run->recording.recorder);
			run->viewer.has_ended = true;
		}
		if (is_due) {
			refresh(run);
			next_refresh = clock_now() + run->arguments->interval;
		}
		bool had_keys = read_keys(run);
		char *message = screen_take_message(run->screen);
		if (message)
			viewer_set_message(&run->viewer, message);
		if (is_due || had_keys || message)
			viewer_draw(&run->viewer, run->screen);
	}
}

/* A command that got the same Ctrl-C needs a moment to act on it. */
static void part_with_command(struct run *run)
{
	struct launch *launch = &run->recording.launch;
	uint64_t give_up = clock_now() + (run->interrupts.stopping ? NS_PER_S : 0);

	while (!launch_reap(launch, false)) {
		if (clock_now() >= give_up) {
			notice("%s (PID %d) has not ended, and is left running", launch->path, launch->pid);
			break;
		}
		poll(NULL, 0, 10);
	}
	run->interrupts.command = 0;
}

static struct error *top(struct run *run, const struct string_vec *operands)
{
	TRY(screen_check());
	TRY(prepare_off_terminal(run, operands));
	TRY(plan_outputs(run));
	TRY(show_recent(run));
	TRY(interrupts_start(&run->interrupts));
	TRY(screen_open(&run->screen));
	TRY(recording_start(&run->recording));
	run->interrupts.command = run->recording.launch.pid;
	watch(run);
	screen_close(run->screen);
	recorder_print_advice(run->recording.recorder, run->viewer.profile);
	part_with_command(run);
	return NULL;
}

static struct error *run_top(void *parsed, const struct string_vec *operands, int *status)
{
	const struct top_arguments *arguments = parsed;
	CLEANUP(run_deinit) struct run run = { arguments, .recent.span = arguments->window };
	struct error *error = top(&run, operands);

	*status = run.recording.launch.status;
	if (error && !*status)
		return error;
	error_report(error);
	return NULL;
}

#define AT(field) offsetof(struct top_arguments, field)

static const struct option_row display_rows[] = {
	{ "interval", 0, "TIME", option_duration, AT(interval), "How often the table is refreshed (default: 1s)." },
	{ "window", 0, "TIME", option_duration, AT(window), "How far back the table reaches (default: 30s)." },
	{ "output", 'o', "FILE", option_strings, AT(outputs),
	  "Where the key w saves, as a strftime pattern; may be repeated. The default is "
	  "flametap-DATE-TIME.speedscope.json and .svg." },
	{ NULL },
};

static const struct option_group groups[] = {
	RECORDING_OPTION_GROUPS(AT(recording)),
	{ "Display", display_rows, 0 },
	{ "Display", grouping_option_rows, AT(grouping) },
	{ NULL },
};

const struct command top_command = {
	.name = "top",
	.summary = "Watch the hottest functions live",
	.usage = "-p PID[,PID...] [OPTION...]\n-a [OPTION...]\n--name GLOB [OPTION...]\n"
		 "--cgroup PATH [OPTION...]\n[OPTION...] -- COMMAND [ARGUMENT...]",
	.description =
		"Press ? for the keys, and q to quit. A command gets no input, and its output is dropped unless\n"
		"standard error is redirected.\n",
	.examples = "  sudo flametap top -a                     the whole machine\n"
		    "  sudo flametap top -p 812 --mode wall     where one process runs and waits\n"
		    "  sudo flametap top -- ./app 2>app.log     a command, with its output kept\n",
	.groups = groups,
	.runs_command = true,
	.defaults = &(const struct top_arguments){ .interval = NS_PER_S, .window = 30 * NS_PER_S },
	.arguments_size = sizeof(struct top_arguments),
	.run = run_top,
};
