#include "cli/flight.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/text.h"
#include "profile/span.h"
#include "profile/timeline.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* The level is the mean over a window, which slides by steps. A low rate needs a longer one. */
#define WINDOW_TIME (200.0 * NS_PER_MS)
#define SAMPLES_IN_WINDOW 10
#define STEP_TIME (25.0 * NS_PER_MS)
/* A load that wavers around the level has passed it once. */
#define QUIET_TIME NS_PER_S
#define MOST_TIME_AFTER (5 * NS_PER_S)

const struct option_row flight_option_rows[] = {
	{ "last", 0, "TIME", option_duration, offsetof(struct flight_arguments, last),
	  "Keep only this much, with a timeline, and write it at the end and on SIGUSR2. Each -o is then a strftime "
	  "pattern for the time of writing, and a name that repeats gets a number." },
	{ "when-cpu", 0, "PERCENT", option_number, offsetof(struct flight_arguments, when_cpu),
	  "With --last: also write a few seconds after each time that the target passes this load. 100 is one CPU." },
	{ 0 },
};

struct error *flight_init(struct flight *flight, const struct flight_arguments *arguments,
			  struct capture_options *options)
{
	sigset_t signals;

	if (arguments->when_cpu >= 0 && !arguments->last)
		return error_new("--when-cpu goes with --last");
	if (arguments->when_cpu >= 0 &&
	    (options->mode == MODE_OFF_CPU || options->idle || !event_is_clock(options->event)))
		return error_new(
			"--when-cpu needs samples of CPU time, so it does not go with -e, --idle or --mode off-cpu");
	if (!arguments->last)
		return NULL;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		return error_errno(errno, "cannot wait for SIGUSR2");
	/* Writing needs room for all the parts again, twice. */
	*flight = (struct flight){ arguments, true, fd, { arguments->last, budget_limit() / 4 } };
	options->timeline = true;
	return NULL;
}

void flight_deinit(struct flight *flight)
{
	if (flight->arguments)
		close(flight->signal_fd);
	history_deinit(&flight->history);
	vec_free(&flight->loads);
	vec_free(&flight->passings);
}

uint64_t flight_slice_time(const struct flight *flight)
{
	return (uint64_t)fmax(100 * NS_PER_MS, fmin(NS_PER_S, (double)flight->arguments->last / 10));
}

bool flight_take_signal(struct flight *flight)
{
	struct signalfd_siginfo info;

	flight->was_asked |= read(flight->signal_fd, &info, sizeof(info)) > 0;
	return flight->was_asked;
}

/* In percent. Time before the recording counts as idle. */
static double add_load(struct flight *flight, struct flight_load load, double window)
{
	struct flight_load sum = { 0 };
	size_t kept = 0;

	vec_push(&flight->loads, load);
	for (; kept < flight->loads.len && sum.length + load.length / 2 < window; kept++) {
		sum.length += flight->loads.items[flight->loads.len - 1 - kept].length;
		sum.cpu_time += flight->loads.items[flight->loads.len - 1 - kept].cpu_time;
	}
	memmove(flight->loads.items, flight->loads.items + flight->loads.len - kept, kept * sizeof(load));
	flight->loads.len = kept;
	return 100 * sum.cpu_time / fmax(sum.length, window - load.length / 2);
}

static void watch_load(struct flight *flight, const struct profile *slice)
{
	double length = (double)slice->info.duration;
	double window = fmax(WINDOW_TIME, SAMPLES_IN_WINDOW * slice->info.period);
	size_t steps = (size_t)fmax(1, round(length / STEP_TIME));
	AUTO_TIMELINE timeline = timeline_init(slice);
	AUTO_FREE double *cpu_times = timeline_bins(&timeline, false, length / (double)steps, steps);

	for (size_t i = 0; i < steps; i++) {
		struct flight_load load = { length / (double)steps, cpu_times[i] };
		uint64_t at = flight->now + (uint64_t)(load.length * (double)(i + 1));

		if (add_load(flight, load, window) <= flight->arguments->when_cpu)
			continue;
		if (at >= flight->quiet_from)
			vec_push(&flight->passings, at);
		flight->quiet_from = at + QUIET_TIME;
	}
}

void flight_add(struct flight *flight, struct profile *slice)
{
	if (flight->arguments->when_cpu >= 0 && slice->info.duration)
		watch_load(flight, slice);
	if (slice->info.start_time)
		flight->start_time = slice->info.start_time - flight->now;
	/* Slices must meet exactly, whatever the clock did. 0 would stand for an unknown start. */
	slice->info.start_time = flight->now + 1;
	flight->now += slice->info.duration;
	history_add(&flight->history, slice, flight->now);
}

static bool is_passing_due(const struct flight *flight, uint64_t at)
{
	return (double)(flight->now - at) >= fmin(MOST_TIME_AFTER, 0.4 * (double)flight->arguments->last);
}

bool flight_is_due(const struct flight *flight)
{
	return flight->was_asked || (flight->passings.len && is_passing_due(flight, flight->passings.items[0]));
}

PRINTF_LIKE(2, 3) static void add_note(struct profile *profile, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *note = mem_vprintf(format, args);
	va_end(args);
	profile_add_once(profile, &profile->info.notes, note);
}

static void note_passings(struct flight *flight, struct profile *profile, bool is_end)
{
	uint64_t from = flight->now - profile->info.duration;
	size_t kept = 0;

	vec_each (at, &flight->passings) {
		if (!is_end && !is_passing_due(flight, *at))
			flight->passings.items[kept++] = *at;
		else
			add_note(profile, "The target passed %g%% of a CPU at %.2f s.", flight->arguments->when_cpu,
				 ((double)*at - (double)from) / NS_PER_S);
	}
	flight->passings.len = kept;
}

void flight_read(struct flight *flight, struct profile **profile, bool is_end)
{
	uint64_t last = flight->arguments->last;

	flight->is_flying = !is_end;
	flight->was_asked = false;
	history_read(&flight->history, UINT64_MAX, *profile);
	uint64_t held = (*profile)->info.duration;
	/* Counts that have no times can be cut only where the parts are. */
	if (held > last && profile_is_timed_throughout(*profile))
		profile_keep_span(profile, (double)(held - last), (double)held);
	held = (*profile)->info.duration;
	(*profile)->info.start_time = flight->start_time + flight->now - held;
	if (held < flight->now)
		add_note(*profile, "This is the last %s of a recording of %s.%s", text_time((double)held).text,
			 text_time((double)flight->now).text,
			 held < last ? " More did not fit: raise --max-memory." : "");
	note_passings(flight, *profile, is_end);
}
