#include "sources/bpf/recorder.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/deputy.h"
#include "base/text.h"
#include "capture/collector.h"
#include "capture/overhead.h"
#include "capture/parked.h"
#include "profile/timeline.h"
#include "sources/bpf/drain.h"
#include "sources/bpf/probes/holdings.h"
#include "sources/bpf/requirements.h"
#include "sources/bpf/sleepers.h"
#include "sources/bpf/survey.h"
#include "sources/perf/tracepoint.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/utsname.h>

struct recorder {
	struct capture_options options; /* with the defaults filled in */
	struct perf_event_attr sampler;
	int tracepoint; /* its event, or -1 */
	struct targets targets;
	struct program program;
	struct probes *probes;
	struct holdings *holdings;
	struct drain *drain;
	struct collector collector;

	struct window *previous; /* kept for the waits and allocations that began in it */
	uint64_t window_start, stop_time;
	uint64_t profile_start; /* of the profile that is being filled, or 0 */
	struct side_totals profile_totals;
	uint64_t overhead[OVERHEAD_PLACES], profile_overhead; /* up to the last cut, and in the profile */
	uint64_t skipped_events; /* before the profile */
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

static struct error *start(struct recorder *recorder)
{
	const struct capture_options *options = &recorder->options;
	struct limits limits;
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return error_errno(-cpus,
				   "cannot count the CPUs in /sys/devices/system/cpu/possible (is /sys mounted?)");
	limits_raise_descriptors();
	TRY(event_describe(options, &recorder->sampler));
	TRY(requirements_check());
	error_report(requirements_safe_opening());
	TRY(limits_choose(options, (unsigned)cpus, &limits));
	TRY(targets_init(&recorder->targets, options));
	struct program_aim aim = { recorder->targets.cgroup_id,
				   recorder->sampler.freq ? 0 : recorder->sampler.sample_period,
				   recorder->targets.chosen ? &recorder->targets.chosen->choice : NULL };
	TRY(program_init(&recorder->program, options, &limits, (unsigned)cpus, &aim));
	if (recorder->program.why_basic && options->unwind == UNWIND_AUTO)
		recorder->options.unwind = UNWIND_COPY;
	targets_mark(&recorder->targets, &recorder->program);
	if (recorder->program.probe_count)
		TRY(probes_create(options, &recorder->program, &recorder->probes));
	if (options->leaks)
		recorder->holdings = holdings_create(&recorder->program);
	TRY(drain_create(&recorder->program, &recorder->targets, &limits,
			 options->mode == MODE_OFF_CPU || recorder->program.has_tracepoint ? NULL : &recorder->sampler,
			 recorder->probes, &recorder->drain));
	TRY(survey_targets(&(struct survey){ options, &recorder->targets, &recorder->program, recorder->drain,
					     recorder->probes }));
	if (recorder->program.has_tracepoint)
		TRY(tracepoint_attach(options->event, &recorder->sampler, recorder->program.on_event,
				      &recorder->tracepoint));
	/* The draining thread reads it. Sampling begins when the end is set. */
	recorder->program.control->start_time = recorder->window_start = clock_now();
	TRY(drain_start(recorder->drain));
	recorder->program.control->end_time =
		options->duration ? recorder->window_start + options->duration : TIME_NEVER;
	if (recorder->program.has_waits && !options->command_pid)
		TRY(sleepers_sample(&recorder->program, recorder->drain));
	return NULL;
}

struct error *recorder_start(const struct capture_options *options, struct recorder **started)
{
	AUTO(recorder) recorder = mem_alloc(sizeof(*recorder));

	recorder->options = *options;
	recorder->tracepoint = -1;
	fill_defaults(&recorder->options);
	collector_init(&recorder->collector, &recorder->options);
	TRY(start(recorder));
	*started = TAKE(recorder);
	return NULL;
}

void recorder_stop(struct recorder *recorder)
{
	if (recorder->stop_time)
		return;
	struct control *control = recorder->program.control;
	recorder->stop_time = clock_now() < control->end_time ? clock_now() : control->end_time;
	__atomic_store_n(&control->end_time, 0, __ATOMIC_SEQ_CST);
	if (recorder->program.has_waits)
		program_sweep_waits(&recorder->program, recorder->stop_time, true);
	probes_stop(recorder->probes);
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	fd_close_at(&recorder->tracepoint);
	drain_destroy(recorder->drain);
	probes_destroy(recorder->probes);
	holdings_destroy(recorder->holdings);
	program_deinit(&recorder->program);
	targets_deinit(&recorder->targets);
	window_destroy(recorder->previous);
	collector_deinit(&recorder->collector);
	free(recorder);
}

static void describe(const struct recorder *recorder, struct profile *profile)
{
	static const char *const modes[] = { [MODE_CPU] = "cpu", [MODE_OFF_CPU] = "off-cpu", [MODE_WALL] = "wall" };
	const struct capture_options *options = &recorder->options;
	struct profile_info *info = &profile->info;
	struct utsname machine;

	uname(&machine);
	info->target = profile_add_string(profile, recorder->targets.description);
	info->mode = profile_add_string(profile, modes[options->mode]);
	info->host = profile_add_string(profile, machine.nodename);
	info->kernel = profile_add_string(profile, machine.release);
	info->start_time = clock_read(CLOCK_REALTIME) - (clock_now() - recorder->profile_start);
	if (options->mode == MODE_OFF_CPU)
		return;
	info->event = profile_add_string(profile, options->event ? options->event : EVENT_CPU_CLOCK);
	info->period = recorder->sampler.freq ? 0 : (double)recorder->sampler.sample_period;
	info->frequency = options->period ? 0 : (double)options->frequency;
}

static void add_notes(const struct window *window, struct profile *profile)
{
	if (deputy_is_stuck())
		profile_add_once(
			profile, &profile->info.notes,
			"A mount, or a process that waits for one, did not answer. Its code has addresses for names, "
			"and may have incomplete stacks.");
	if (budget_take_refusal()) {
		AUTO_FREE char *note =
			mem_printf("Memory ran short of the %s that flametap allows itself, so some code has "
				   "addresses for names, no inlined frames or incomplete stacks. Raise --max-memory.",
				   text_bytes((double)budget_limit()).text);

		profile_add_once(profile, &profile->info.notes, note);
	}
	if (window->was_throttled)
		profile_add_once(
			profile, &profile->info.notes,
			"The kernel throttled sampling, so it took fewer samples than the rate asks for and times "
			"are too low. Lower -F, or raise kernel.perf_event_max_sample_rate.");
	if (window->lost_sideband)
		profile_add_once(profile, &profile->info.notes,
				 "The kernel dropped records of new mappings. Processes that ended or changed their "
				 "code before they could be "
				 "read again have frames marked [unknown mapping].");
}

static void note_skipped_events(struct recorder *recorder, struct profile *profile)
{
	uint64_t skipped = program_skipped_events(&recorder->program) - recorder->skipped_events;

	if (!skipped)
		return;
	AUTO_FREE char *note =
		mem_printf("The kernel skipped %s hits of the tracepoint, which came while their CPU was in "
			   "BPF. Any of them may have been the target's.",
			   text_count((double)skipped).text);
	profile_add_once(profile, &profile->info.notes, note);
	profile_add_once(profile, &profile->info.lower_bounds, recorder->options.event);
	recorder->skipped_events += skipped;
}

static void close_profile(struct recorder *recorder, struct profile *profile)
{
	const struct total *dropped = &recorder->profile_totals.short_waits;

	if (recorder->options.min_wait) {
		AUTO_FREE char *note = mem_printf("--min-wait dropped %s waits shorter than %s, together %s.",
						  text_count((double)dropped->count).text,
						  text_time((double)recorder->options.min_wait).text,
						  text_time((double)dropped->weight).text);

		profile_add_once(profile, &profile->info.notes, note);
	}
	if (recorder->program.why_basic)
		profile_add_once(
			profile, &profile->info.notes,
			"Every stack was copied, which costs more. Linux 6.1 or later can walk them in place.");
	if (recorder->profile_totals.tokenless) {
		AUTO_FREE char *note =
			mem_printf("More processes were sampled than flametap has room to track. The stacks of %s "
				   "samples had to be copied, which costs more and can leave some incomplete.",
				   text_count((double)recorder->profile_totals.tokenless).text);

		profile_add_once(profile, &profile->info.notes, note);
	}
	if (recorder->program.has_tracepoint)
		note_skipped_events(recorder, profile);
	if (recorder->program.has_waits)
		parked_add_notes(profile);
	if (recorder->profile_overhead)
		overhead_add_note(recorder->profile_overhead, profile);
	if (recorder->probes)
		probes_add_notes(recorder->probes, recorder->profile_totals.probe_hits, profile);
	if (recorder->holdings)
		holdings_close_profile(recorder->holdings, profile);
	timeline_restore_order(profile);
	recorder->profile_start = recorder->profile_overhead = 0;
	recorder->profile_totals = (struct side_totals){ 0 };
}

static uint64_t lost_samples(const struct side_totals *totals)
{
	uint64_t lost = totals->untracked_waits;

	for (int kind = 0; kind < COUNT_CALL; kind++)
		lost += totals->lost[kind].count;
	return lost;
}

static struct window *cut(struct recorder *recorder, bool more_to_come)
{
	if (clock_now() >= recorder->program.control->end_time)
		recorder_stop(recorder);
	uint64_t end = recorder->stop_time ? recorder->stop_time : clock_now();
	if (recorder->program.has_waits && !recorder->stop_time)
		program_sweep_waits(&recorder->program, end, !more_to_come);
	struct window *window = drain_cut(recorder->drain, recorder->stop_time != 0);
	window->began = recorder->window_start;
	window->ended = recorder->window_start = end;
	if (recorder->holdings)
		holdings_count(recorder->holdings, window);
	if (recorder->previous)
		window_inherit(window, recorder->previous);
	window_destroy(TAKE(recorder->previous));
	recorder->taken += window->totals.taken;
	recorder->lost += lost_samples(&window->totals);
	recorder->profile_totals.tokenless += window->totals.tokenless;
	recorder->profile_totals.probe_hits += window->totals.probe_hits;
	recorder->profile_totals.short_waits.count += window->totals.short_waits.count;
	recorder->profile_totals.short_waits.weight += window->totals.short_waits.weight;
	return window;
}

static void account_overhead(struct recorder *recorder, struct window *window, struct profile *profile)
{
	uint64_t times[OVERHEAD_PLACES] = { 0 };

	for (int place = 0; place < OVERHEAD_PLACES; place++) {
		for (unsigned cpu = 0; cpu < recorder->program.cpus; cpu++)
			times[place] += recorder->program.totals[cpu].overhead[place];
		times[place] -= recorder->overhead[place];
		recorder->overhead[place] += times[place];
		recorder->profile_overhead += times[place];
	}
	overhead_set_apart(window, times, recorder->collector.symbolizer, profile);
}

void recorder_collect(struct recorder *recorder, struct profile *profile, bool more_to_come)
{
	struct window *window = cut(recorder, more_to_come);
	struct profile_info *info = &profile->info;

	/* A profile that was closed and is passed again goes on from where it ended. */
	if (!recorder->profile_start)
		recorder->profile_start = window->began - info->duration;
	if (!info->start_time)
		describe(recorder, profile);
	info->duration += window->ended - window->began;
	struct ledger ledger = ledger_open(profile, &recorder->options, recorder->profile_start);
	if (recorder->probes)
		probes_enter_totals(recorder->probes, window, recorder->collector.symbolizer, &ledger);
	if (recorder->program.has_waits)
		account_overhead(recorder, window, profile);
	collector_add(&recorder->collector, window, &ledger, more_to_come);
	add_notes(window, profile);
	if (!more_to_come)
		close_profile(recorder, profile);
	if (recorder->program.has_waits || recorder->holdings)
		recorder->previous = window;
	else
		window_destroy(window);
	symbolizer_trim(recorder->collector.symbolizer);
}

struct error *recorder_list_chosen(const struct capture_options *options, struct u32_vec *pids)
{
	AUTO(chosen) chosen = NULL;

	if (!options_choose(options))
		return NULL;
	TRY(chosen_create(options, &chosen));
	chosen_list(chosen, pids);
	return pids->len ? NULL : error_new("%s has no process that can be seen from here", chosen->description);
}

void recorder_add_metrics(const struct capture_options *options, struct profile *profile)
{
	ledger_open(profile, options, 0);
}

uint64_t recorder_start_time(const struct recorder *recorder)
{
	return recorder->program.control->start_time;
}

uint64_t recorder_kernel_memory(const struct recorder *recorder)
{
	return program_memory(&recorder->program);
}

const char *recorder_why_basic(const struct recorder *recorder)
{
	return recorder->program.why_basic;
}

int recorder_ended_fd(const struct recorder *recorder)
{
	return drain_ended_fd(recorder->drain);
}

struct recorder_progress recorder_progress(const struct recorder *recorder)
{
	struct recorder_progress progress = { recorder->taken, recorder->lost };

	for (unsigned cpu = 0; cpu < recorder->program.cpus; cpu++) {
		for (int side = 0; side < 2; side++) {
			progress.taken += recorder->program.totals[cpu].sides[side].taken;
			progress.lost += lost_samples(&recorder->program.totals[cpu].sides[side]);
		}
	}
	return progress;
}

void recorder_print_advice(const struct recorder *recorder, const struct profile *profile)
{
	collector_print_advice(&recorder->collector, profile);
}
