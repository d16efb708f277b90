#include "profile/noise.h"

#include "base/text.h"

#include <math.h>

/* In samples squared: sources/perf/pace.h keeps the timer within a few of the time. */
#define TIMER_VARIANCE 6

static double random_samples(const struct profile *profile, const char *metric)
{
	if (strcmp(metric, METRIC_CALLS) == 0 || strcmp(metric, METRIC_BYTES) == 0 ||
	    strcmp(metric, METRIC_ALLOCATIONS) == 0 || strcmp(metric, METRIC_WAITS) == 0 ||
	    strcmp(metric, METRIC_HELD) == 0)
		return 0;
	return profile_total(profile, profile_find_metric(profile, METRIC_SAMPLES));
}

/* A thread that is always on a CPU gets every tick, and one that seldom is gets each by chance. */
static double variance_of_ticks(const struct profile *profile, double ticks)
{
	AUTO_FREE double *caught = mem_array(profile->threads.len, sizeof(*caught));
	int samples = profile_find_metric(profile, METRIC_SAMPLES);
	double variance = TIMER_VARIANCE;

	for (uint32_t i = 0; i < profile->samples.len; i++)
		caught[profile_sample(profile, i)->thread] += profile_value(profile, i, samples);
	for (uint32_t i = 0; i < profile->threads.len; i++)
		variance += fmax(0, caught[i] * (1 - caught[i] / ticks));
	return variance;
}

void noise_describe(const struct diff_input *input, const char *metric, struct diff_run *run)
{
	const struct profile *profile = input->profile;
	const struct profile_info *info = &profile->info;
	const char *event = profile_string(profile, info->event);

	run->samples = random_samples(profile, metric);
	run->is_timer = (!*event || strstr(event, "-clock")) && profile_find_metric(profile, METRIC_WAITS) < 0;
	/* Where the length is unknown, as in folded stacks, the target is taken to have been busy throughout. */
	run->total_variance =
		variance_of_ticks(profile, info->duration && info->period > 0 ? (double)info->duration / info->period
									      : fmax(input->unfiltered, run->samples));
}

/* The upper tail of Student's t, by the finite series for whole degrees of freedom. */
static double student_tail(double t, size_t freedom)
{
	double angle = atan(t / sqrt((double)freedom));
	double term = freedom % 2 ? cos(angle) : 1;
	double sum = 0;

	for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
	}
	return (1 - (freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum)) / 2;
}

/* The unit of comparison: an amount, or a share of the side's mean total. */
static double unit_of(const struct diff *diff, enum diff_side side)
{
	return diff->absolute ? 1 : diff->total[side] > 0 ? 1 / diff->total[side] : 0;
}

static double variance_between_runs(const struct diff *diff, const double *values, const double *means)
{
	double squares = 0, least = 0;

	for (size_t i = 0; i < diff->runs.len; i++) {
		const struct diff_run *run = &diff->runs.items[i];
		double unit = unit_of(diff, run->side);
		double expected = means[run->side] * (diff->absolute ? 1 : run->total * unit);

		squares += pow((values[i] - expected) * unit, 2);
		/* Runs that agree to the sample were lucky. */
		if (run->samples > 0)
			least = fmax(least, pow(run->total / run->samples * unit, 2));
	}
	return fmax(least, squares / (double)(diff->runs.len - DIFF_SIDES)) *
	       (1 / (double)diff->run_count[DIFF_BEFORE] + 1 / (double)diff->run_count[DIFF_AFTER]);
}

static double variance_of_amount(const struct diff_run *run, double value)
{
	double share = run->total != 0 ? fabs(value / run->total) : 0;
	double samples = share * run->samples;

	if (run->is_timer)
		samples = samples * fmax(0, 1 - share) + share * share * run->total_variance;
	return samples * pow(run->total / run->samples, 2);
}

static double variance_of_sampling(const struct diff *diff, const double *values)
{
	const struct diff_run *runs = diff->runs.items;
	double pooled = 0;

	if (diff->absolute)
		return variance_of_amount(&runs[0], values[0]) + variance_of_amount(&runs[1], values[1]);
	/* The test of two proportions. */
	for (int i = 0; i < DIFF_SIDES; i++)
		pooled +=
			values[i] * unit_of(diff, runs[i].side) * runs[i].samples / (runs[0].samples + runs[1].samples);
	return fabs(pooled * (1 - pooled)) * (1 / runs[0].samples + 1 / runs[1].samples);
}

double noise_chance(const struct diff *diff, const double *values)
{
	size_t freedom = diff->runs.len - DIFF_SIDES;
	double means[DIFF_SIDES] = { 0 };

	if (!freedom && (diff->samples[DIFF_BEFORE] <= 0 || diff->samples[DIFF_AFTER] <= 0))
		return 0;
	for (size_t i = 0; i < diff->runs.len; i++)
		means[diff->runs.items[i].side] += values[i] / (double)diff->run_count[diff->runs.items[i].side];
	double change =
		fabs(means[DIFF_AFTER] * unit_of(diff, DIFF_AFTER) - means[DIFF_BEFORE] * unit_of(diff, DIFF_BEFORE));
	if (change < 1e-12)
		return 0.5;
	return freedom ? student_tail(change / sqrt(variance_between_runs(diff, values, means)), freedom)
		       : erfc(change / sqrt(2 * variance_of_sampling(diff, values))) / 2;
}
