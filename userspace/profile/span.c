#include "profile/span.h"

#include "base/text.h"
#include "profile/metrics.h"
#include "profile/rewrite.h"
#include "profile/timeline.h"

#include <math.h>

/* What the ticks of one sample come to. A wait is cut wherever a window ends, so ticks that touch are one spell. */
struct account {
	double weight, weight_inside;
	double spells, spells_inside;
	double squares, longest; /* of the spells' parts inside */
	double spell_end, spell_inside;
};

static bool is_named(const struct profile *profile, int metric, const char *name)
{
	return strcmp(metric_name(profile, metric), name) == 0;
}

static bool is_timed(const struct profile *profile, int metric)
{
	static const char *const names[] = { METRIC_SAMPLES, METRIC_TIME, METRIC_WAITS, METRIC_WAIT_SQUARED,
					     METRIC_WAIT_MAX };
	bool found = metric == profile_default_metric(profile) ||
		     is_named(profile, metric, profile_string(profile, profile->info.event));

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		found |= is_named(profile, metric, names[i]);
	return found;
}

bool profile_is_timed_throughout(const struct profile *profile)
{
	for (int metric = 0; metric < (int)profile->metrics.len; metric++) {
		if (!is_timed(profile, metric))
			return false;
	}
	return true;
}

static void drop_untimed_metrics(struct profile *profile)
{
	size_t count = profile->metrics.len;
	AUTO_FREE bool *stays = mem_array(count, sizeof(*stays));
	size_t values = profile->values.len;

	for (int metric = 0; metric < (int)count; metric++) {
		AUTO_FREE char *note = mem_printf("The metric %s has no times, so the span leaves it out.",
						  metric_name(profile, metric));

		stays[metric] = is_timed(profile, metric);
		if (!stays[metric] && metric_is_weight(metric_name(profile, metric)) &&
		    profile_total(profile, metric) != 0)
			profile_add_once(profile, &profile->info.notes, note);
	}
	profile->metrics.len = profile->values.len = profile->distributions.len = 0;
	for (size_t i = 0; i < count; i++) {
		if (stays[i])
			profile->metrics.items[profile->metrics.len++] = profile->metrics.items[i];
	}
	for (size_t i = 0; count && i < values; i++) {
		if (stays[i % count])
			profile->values.items[profile->values.len++] = profile->values.items[i];
	}
}

static void account_tick(struct account *account, const struct timeline *timeline, const struct tick *tick, double from,
			 double to)
{
	double start = (double)tick->at;
	double length = tick_length(timeline, tick);
	double part = tick_part(timeline, tick, from, to);
	bool is_wait = timeline->is_wait[tick->sample];

	if (!is_wait || !account->spells || fabs(start - account->spell_end) > 1) {
		account->spells++;
		account->spell_inside = 0;
	}
	if (is_wait ? part > 0 && account->spell_inside == 0 : start + length / 2 >= from && start + length / 2 < to)
		account->spells_inside++;
	account->squares += part * length * (2 * account->spell_inside + part * length);
	account->spell_inside += part * length;
	account->longest = fmax(account->longest, account->spell_inside);
	account->spell_end = start + length;
	account->weight += tick->weight;
	account->weight_inside += part * tick->weight;
}

static double value_inside(const struct profile *profile, int metric, double value, const struct account *account,
			   bool is_wait)
{
	if (value == 0 || account->weight_inside == 0)
		return 0;
	if (is_named(profile, metric, METRIC_WAIT_SQUARED))
		return account->squares;
	if (is_named(profile, metric, METRIC_WAIT_MAX))
		return account->longest;
	if (!is_named(profile, metric, METRIC_WAITS) && !is_named(profile, metric, METRIC_SAMPLES))
		return value * (account->weight_inside / account->weight);
	/* A wait that went on from one merged profile into the next was counted in both. */
	if (is_wait)
		return round(fmin(value, account->spells) * account->spells_inside / account->spells);
	return value == account->spells ? account->spells_inside : value * (account->weight_inside / account->weight);
}

static bool has_weight(void *accounts, struct translation *translation, uint32_t number, struct sample *result)
{
	const struct sample *sample = profile_sample(translation->from, number);

	if (((const struct account *)accounts)[number].weight_inside == 0)
		return false;
	result->thread = translate_thread(translation, *profile_thread(translation->from, sample->thread));
	result->stack = translate_stack(translation, profile_stack(translation->from, sample->stack));
	return true;
}

/* A stack does not say why it broke off, but its module mostly had one cause. */
static string_id cause_in(struct profile *profile, const struct tally_vec *tallies, string_id module)
{
	string_id cause = 0;

	vec_each (tally, tallies) {
		if (tally->module == module)
			cause = cause ? profile_add_string(profile, "several causes") : tally->cause;
	}
	return cause;
}

static void recount_stack(struct profile *profile, const struct tally_vec *broken, struct stack stack, double count)
{
	struct profile_info *info = &profile->info;

	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame *frame = profile_frame(profile, stack.frames[i]);
		const char *name = profile_string(profile, frame->name);
		bool is_broken = strcmp(name, MARKER_INCOMPLETE) == 0 || strcmp(name, MARKER_TRUNCATED) == 0;
		string_id module = i + 1 < stack.depth ? profile_frame(profile, stack.frames[i + 1])->module : 0;
		string_id cause = is_broken ? cause_in(profile, broken, module) : 0;

		if (text_starts_with(name, MARKER_LOST_PREFIX) && text_ends_with(name, "]")) {
			AUTO_FREE char *why = mem_copy(name + strlen(MARKER_LOST_PREFIX),
						       strlen(name) - strlen(MARKER_LOST_PREFIX) - 1);

			profile_add_tally(&info->lost, profile_add_string(profile, why), 0, count);
		}
		if (cause)
			profile_add_tally(&info->incomplete, cause, module, count);
		if (cause || (frame->kind != FRAME_MARKER && frame->kind != FRAME_KERNEL)) {
			info->user_stacks += count;
			return;
		}
	}
}

/* Nothing says which of the stacks were copied, so they keep their share. */
static void recount(struct profile *profile)
{
	struct profile_info *info = &profile->info;
	AUTO_VEC struct tally_vec broken = info->incomplete;
	double copied = info->user_stacks > 0 ? info->copied / info->user_stacks : 0;
	int samples = profile_find_metric(profile, METRIC_SAMPLES);

	info->incomplete = (struct tally_vec){ 0 };
	info->lost.len = 0;
	info->user_stacks = 0;
	info->taken = profile_total(profile, samples);
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		if (profile_value(profile, i, samples) > 0)
			recount_stack(profile, &broken, profile_stack(profile, profile_sample(profile, i)->stack),
				      profile_value(profile, i, samples));
	}
	info->copied = round(copied * info->user_stacks);
}

void profile_keep_span(struct profile **narrowed, double from, double to)
{
	struct profile *profile = *narrowed;
	AUTO_TIMELINE timeline = timeline_init(profile);
	AUTO_FREE struct account *accounts = mem_array(profile->samples.len, sizeof(*accounts));
	size_t kept = 0;

	vec_each (tick, &profile->timeline) {
		double part = tick_part(&timeline, tick, from, to);

		account_tick(&accounts[tick->sample], &timeline, tick, from, to);
		if (part > 0)
			profile->timeline.items[kept++] = (struct tick){ (uint64_t)fmax(0, (double)tick->at - from),
									 tick->weight * part, tick->sample };
	}
	profile->timeline.len = kept;
	drop_untimed_metrics(profile);
	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		double *values = profile->values.items + sample * profile->metrics.len;

		for (int metric = 0; metric < (int)profile->metrics.len; metric++)
			values[metric] = value_inside(profile, metric, values[metric], &accounts[sample],
						      timeline.is_wait[sample]);
	}
	profile->info.start_time += profile->info.start_time ? (uint64_t)from : 0;
	profile->info.duration = (uint64_t)fmax(0, fmin(to, timeline.end) - from);
	profile_rewrite(narrowed, has_weight, accounts);
	if ((*narrowed)->info.taken > 0)
		recount(*narrowed);
}
