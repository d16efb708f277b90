#include "capture/capture.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/collector.h"
#include "capture/drain.h"
#include "capture/pythons.h"
#include "capture/requirements.h"
#include "profile/timeline.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/utsname.h>

struct capture {
	struct capture_options options; /* with the defaults filled in */
	struct perf_event_attr sampler;
	struct targets targets;
	struct program program;
	struct probes *probes;
	struct drain *drain;
	struct collector collector;

	struct window *previous; /* kept for the waits that began in it */
	uint64_t window_start, stop_time;
	uint64_t profile_start; /* of the profile that is being filled, or 0 */
	struct side_totals profile_totals;
	_Atomic uint64_t taken, lost; /* in the windows that were collected */
};

static void fill_defaults(struct capture_options *options)
{
	/* The kernel's own events are rare enough to take each one, which makes their counts exact. */
	if (event_is_kernel_count(options->event) && !options->period && !options->frequency)
		options->period = 1;
	if (!options->frequency)
		options->frequency = options->command_pid ? 999 : 99;
}

static struct error *find_sleepers(struct capture *capture)
{
	AUTO_CLOSE int iterator = program_find_sleepers(&capture->program);
	char batch[4];
	ssize_t got;

	if (iterator < 0)
		return error_errno(errno, "cannot list the threads that are waiting");
	while ((got = read(iterator, batch, sizeof(batch))) > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR)))
		drain_wait_for_room(capture->drain);
	return got < 0 ? error_errno(errno, "cannot list the threads that are waiting") : NULL;
}

/* Probes fire so often that copying stacks while tables are built would run out of budget. */
static struct error *probe_file(struct capture *capture, uint32_t pid, struct file *file, const char *executable)
{
	AUTO_CLOSE int fd = file ? file_open_original(file) : -1;
	struct stat own;
	struct stat exe;

	if (fd < 0 || fstat(fd, &own) != 0)
		return NULL;
	drain_load_table(capture->drain, file);
	return probes_attach(capture->probes, pid, file,
			     executable && stat(executable, &exe) == 0 && own.st_dev == exe.st_dev &&
				     own.st_ino == exe.st_ino);
}

static struct error *probe_path(struct capture *capture, const char *path)
{
	struct file *file = drain_open_path(capture->drain, path);
	struct error *error = probe_file(capture, capture->options.command_pid, file, capture->options.command_path);

	file_release(file);
	return error;
}

static struct error *learn_command(struct capture *capture)
{
	drain_follow_process(capture->drain, capture->options.command_pid);
	if (!capture->probes)
		return NULL;
	TRY(probe_path(capture, capture->options.command_path));
	vec_each (path, &capture->options.command_libraries)
		TRY(probe_path(capture, *path));
	return NULL;
}

/* Only the executable of a process that the user named may be probed for the whole machine. */
static struct error *learn_process(struct capture *capture, uint32_t pid, bool was_named)
{
	const struct image *image = drain_learn_process(capture->drain, pid);
	AUTO_FREE char *executable = was_named ? mem_printf("/proc/%u/exe", pid) : NULL;

	if (!image || !capture->probes)
		return NULL;
	vec_each (mapping, &image->live) {
		if (mapping->origin->kind == ORIGIN_FILE)
			TRY(probe_file(capture, pid, mapping->origin->file, executable));
	}
	return NULL;
}

/* A thread that sleeps throughout is sampled once, so its interpreter must be known by then. */
static void learn_pythons(struct capture *capture)
{
	AUTO_VEC struct u32_vec pids = { 0 };

	pythons_list_suspects(&pids);
	vec_each (pid, &pids)
		drain_learn_process(capture->drain, *pid);
}

/* One that is never sampled still makes calls, waits and forks. */
static struct error *learn_descendants(struct capture *capture)
{
	AUTO_VEC struct u32_vec pids = { 0 };

	targets_list_descendants(&capture->targets, &capture->program, &pids);
	vec_each (pid, &pids) {
		drain_follow_process(capture->drain, *pid);
		if (capture->probes || capture->program.has_waits)
			TRY(learn_process(capture, *pid, false));
	}
	return NULL;
}

static struct error *learn_targets(struct capture *capture)
{
	if (capture->program.has_waits && (capture->options.all || capture->options.cgroup))
		learn_pythons(capture);
	vec_each (process, &capture->targets.processes)
		TRY(capture->options.command_pid ? learn_command(capture) : learn_process(capture, process->pid, true));
	TRY(learn_descendants(capture));
	return capture->probes ? probes_start(capture->probes) : NULL;
}

static struct error *start(struct capture *capture)
{
	const struct capture_options *options = &capture->options;
	struct limits limits;
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return error_errno(-cpus,
				   "cannot count the CPUs in /sys/devices/system/cpu/possible (is /sys mounted?)");
	limits_raise_descriptors();
	TRY(event_describe(options, &capture->sampler));
	TRY(requirements_check());
	TRY(limits_choose(options, (unsigned)cpus, &limits));
	TRY(targets_init(&capture->targets, options));
	TRY(program_init(&capture->program, options, &limits, (unsigned)cpus, capture->targets.cgroup_id,
			 capture->sampler.freq ? 0 : capture->sampler.sample_period));
	targets_mark(&capture->targets, &capture->program);
	if (capture->program.probe_count)
		TRY(probes_create(options, &capture->program, &capture->probes));
	TRY(drain_create(&capture->program, &capture->targets, &limits,
			 options->mode == MODE_OFF_CPU ? NULL : &capture->sampler, capture->probes, &capture->drain));
	TRY(learn_targets(capture));
	TRY(drain_start(capture->drain));
	capture->program.control->start_time = capture->window_start = clock_now();
	capture->program.control->end_time = options->duration ? capture->window_start + options->duration : TIME_NEVER;
	if (capture->program.has_waits && !options->command_pid)
		TRY(find_sleepers(capture));
	return NULL;
}

struct error *capture_start(const struct capture_options *options, struct capture **started)
{
	AUTO(capture) capture = mem_alloc(sizeof(*capture));

	capture->options = *options;
	fill_defaults(&capture->options);
	collector_init(&capture->collector, &capture->options);
	TRY(start(capture));
	*started = TAKE(capture);
	return NULL;
}

void capture_stop(struct capture *capture)
{
	if (capture->stop_time)
		return;
	struct control *control = capture->program.control;
	capture->stop_time = clock_now() < control->end_time ? clock_now() : control->end_time;
	__atomic_store_n(&control->end_time, 0, __ATOMIC_SEQ_CST);
	if (capture->program.has_waits)
		program_sweep_waits(&capture->program, capture->stop_time, true);
	probes_stop(capture->probes);
}

void capture_destroy(struct capture *capture)
{
	if (!capture)
		return;
	drain_destroy(capture->drain);
	probes_destroy(capture->probes);
	program_deinit(&capture->program);
	targets_deinit(&capture->targets);
	window_destroy(capture->previous);
	collector_deinit(&capture->collector);
	free(capture);
}

static void describe(const struct capture *capture, struct profile *profile)
{
	static const char *const modes[] = { [MODE_CPU] = "cpu", [MODE_OFF_CPU] = "off-cpu", [MODE_WALL] = "wall" };
	const struct capture_options *options = &capture->options;
	struct profile_info *info = &profile->info;
	struct utsname machine;

	uname(&machine);
	info->target = profile_add_string(profile, capture->targets.description);
	info->mode = profile_add_string(profile, modes[options->mode]);
	info->host = profile_add_string(profile, machine.nodename);
	info->kernel = profile_add_string(profile, machine.release);
	info->start_time = clock_read(CLOCK_REALTIME) - (clock_now() - capture->profile_start);
	if (options->mode == MODE_OFF_CPU)
		return;
	info->event = profile_add_string(profile, options->event ? options->event : EVENT_CPU_CLOCK);
	info->period = capture->sampler.freq ? 0 : (double)capture->sampler.sample_period;
	info->frequency = options->period ? 0 : (double)options->frequency;
}

static void add_notes(const struct window *window, struct profile *profile)
{
	if (window->was_throttled)
		profile_add_once(
			profile, &profile->info.notes,
			"The kernel throttled sampling, so it took fewer samples than the rate asks for and times "
			"are too low. Lower -F, or raise kernel.perf_event_max_sample_rate.");
	if (window->lost_sideband)
		profile_add_once(
			profile, &profile->info.notes,
			"The kernel dropped records of new mappings. Processes that ended before they could be "
			"read again have frames marked [unknown mapping].");
}

static void close_profile(struct capture *capture, struct profile *profile)
{
	const struct total *dropped = &capture->profile_totals.short_waits;

	if (capture->options.min_wait) {
		AUTO_FREE char *note = mem_printf("--min-wait dropped %s waits shorter than %s, together %s.",
						  text_count((double)dropped->count).text,
						  text_time((double)capture->options.min_wait).text,
						  text_time((double)dropped->weight).text);

		profile_add_once(profile, &profile->info.notes, note);
	}
	if (capture->probes)
		probes_add_notes(capture->probes, capture->profile_totals.probe_hits, profile);
	timeline_restore_order(profile);
	capture->profile_start = 0;
	capture->profile_totals = (struct side_totals){ 0 };
}

static uint64_t lost_samples(const struct side_totals *totals)
{
	uint64_t lost = totals->untracked_waits;

	for (int kind = 0; kind < COUNT_CALL; kind++)
		lost += totals->lost[kind].count;
	return lost;
}

static struct window *cut(struct capture *capture, bool more_to_come)
{
	if (clock_now() >= capture->program.control->end_time)
		capture_stop(capture);
	uint64_t end = capture->stop_time ? capture->stop_time : clock_now();
	if (capture->program.has_waits && !capture->stop_time)
		program_sweep_waits(&capture->program, end, !more_to_come);
	struct window *window = drain_cut(capture->drain, capture->stop_time != 0);
	window->began = capture->window_start;
	window->ended = capture->window_start = end;
	if (capture->previous)
		window_inherit(window, capture->previous);
	window_destroy(TAKE(capture->previous));
	capture->taken += window->totals.taken;
	capture->lost += lost_samples(&window->totals);
	capture->profile_totals.probe_hits += window->totals.probe_hits;
	capture->profile_totals.short_waits.count += window->totals.short_waits.count;
	capture->profile_totals.short_waits.weight += window->totals.short_waits.weight;
	return window;
}

void capture_collect(struct capture *capture, struct profile *profile, bool more_to_come)
{
	struct window *window = cut(capture, more_to_come);
	struct profile_info *info = &profile->info;

	/* A profile that was closed and is passed again goes on from where it ended. */
	if (!capture->profile_start)
		capture->profile_start = window->began - info->duration;
	if (!info->start_time)
		describe(capture, profile);
	info->duration += window->ended - window->began;
	struct ledger ledger = ledger_open(profile, &capture->options, capture->profile_start);
	if (capture->probes)
		probes_enter_totals(capture->probes, window, capture->collector.symbolizer, &ledger);
	collector_add(&capture->collector, window, &ledger, more_to_come);
	add_notes(window, profile);
	if (!more_to_come)
		close_profile(capture, profile);
	if (capture->program.has_waits)
		capture->previous = window;
	else
		window_destroy(window);
	symbolizer_trim(capture->collector.symbolizer);
}

void capture_add_metrics(const struct capture_options *options, struct profile *profile)
{
	ledger_open(profile, options, 0);
}

uint64_t capture_start_time(const struct capture *capture)
{
	return capture->program.control->start_time;
}

uint64_t capture_kernel_memory(const struct capture *capture)
{
	return program_memory(&capture->program);
}

int capture_ended_fd(const struct capture *capture)
{
	return drain_ended_fd(capture->drain);
}

struct capture_progress capture_progress(const struct capture *capture)
{
	struct capture_progress progress = { capture->taken, capture->lost };

	for (unsigned cpu = 0; cpu < capture->program.cpus; cpu++) {
		for (int side = 0; side < 2; side++) {
			progress.taken += capture->program.totals[cpu].sides[side].taken;
			progress.lost += lost_samples(&capture->program.totals[cpu].sides[side]);
		}
	}
	return progress;
}

void capture_print_advice(const struct capture *capture, const struct profile *profile)
{
	symbolizer_print_advice(capture->collector.symbolizer, profile);
	jits_print_advice(&capture->collector.jits, profile);
}
