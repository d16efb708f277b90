#include "cli/filters.h"

#include "profile/merge.h"
#include "profile/metrics.h"

const struct option_row grouping_option_rows[] = {
	{ "group-by", 0, "thread|process|name|all", option_choice, offsetof(struct grouping_arguments, group_by),
	  "Merge the threads of each process, those of one name, or all of them (default: thread)." },
	{ "metric", 0, "NAME", option_string, offsetof(struct grouping_arguments, metric),
	  "What is drawn, sorted and written as the weight: time, samples, calls, bytes, held, waits or an event." },
	{ 0 },
};

const struct option_row filter_option_rows[] = {
	{ "thread", 't', "TEXT", option_strings, offsetof(struct filter, threads),
	  "Only threads with TEXT in their title, in any case." },
	{ "pid", 'p', "PID[,PID...]", option_ids, offsetof(struct filter, pids), "Only these processes." },
	{ "focus", 0, "REGEX", option_strings, offsetof(struct filter, focus),
	  "Only the subtree under a matching function, with shares relative to it." },
	{ "ignore", 0, "REGEX", option_strings, offsetof(struct filter, ignore),
	  "Drop samples with a matching function on their stack." },
	{ "fold-recursion", 0, NULL, option_flag, offsetof(struct filter, fold_recursion),
	  "Show repeated calls, such as a a a or a b a b, once." },
	{ "user-only", 0, NULL, option_flag, offsetof(struct filter, user_only),
	  "Drop the kernel half of each stack." },
	{ "kernel-only", 0, NULL, option_flag, offsetof(struct filter, kernel_only),
	  "Drop the user half of each stack." },
	{ 0 },
};

static struct error *select_metric(const struct grouping_arguments *arguments, struct profile *profile)
{
	return arguments->metric ? error_wrap(metric_select(profile, arguments->metric), "--metric") : NULL;
}

struct error *grouping_apply(const struct grouping_arguments *arguments, struct profile **profile)
{
	profile_group(profile, arguments->group_by);
	return select_metric(arguments, *profile);
}

static struct error *nothing_left(void)
{
	return error_new("the filters leave no samples: loosen them, or see what there is with "
			 "'flametap report FILE --list-threads'");
}

struct error *filters_apply(const struct filter_arguments *arguments, struct profile **profile)
{
	TRY(span_apply(&arguments->span, profile));
	TRY(select_metric(&arguments->grouping, *profile));
	bool had_samples = (*profile)->samples.len;
	int metric = profile_default_metric(*profile);
	double whole = profile_total(*profile, metric);

	TRY(profile_filter(profile, &arguments->filter, NULL));
	if (had_samples && !(*profile)->samples.len)
		return nothing_left();
	double kept = profile_total(*profile, metric);
	/* Sums in another order differ in their last digits. */
	if (kept < whole * (1 - 1e-9)) {
		enum unit unit = (*profile)->metrics.items[metric].unit;
		AUTO_FREE char *note = mem_printf("Filters kept %.1f%% of the %s (%s of %s); shares are of that part.",
						  100 * kept / whole, metric_name(*profile, metric),
						  metric_text(unit, kept).text, metric_text(unit, whole).text);

		profile_add_once(*profile, &(*profile)->info.notes, note);
	}
	profile_group(profile, arguments->grouping.group_by);
	return NULL;
}

struct error *filters_apply_to_runs(const struct filter_arguments *arguments, struct diff_input_vec *runs)
{
	AUTO(profile) unfiltered = profile_create();
	bool has_samples = false;

	vec_each (run, runs) {
		TRY(error_wrap(span_apply(&arguments->span, &run->profile), "%s", run->name));
		TRY(select_metric(&arguments->grouping, run->profile));
		run->unfiltered = profile_total(run->profile, profile_find_metric(run->profile, METRIC_SAMPLES));
		if (!filter_is_empty(&arguments->filter))
			TRY(error_wrap(profile_merge(unfiltered, run->profile), "cannot compare %s", run->name));
	}
	vec_each (run, runs) {
		TRY(profile_filter(&run->profile, &arguments->filter, unfiltered));
		has_samples |= run->profile->samples.len > 0;
		profile_group(&run->profile, arguments->grouping.group_by);
	}
	return unfiltered->samples.len && !has_samples ? nothing_left() : NULL;
}
