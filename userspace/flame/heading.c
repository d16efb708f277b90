#include "flame/heading.h"

#include "base/text.h"
#include "profile/metrics.h"

char *heading_value(const struct model_metric *metric, double value, bool named)
{
	const char *word = metric->unit == UNIT_OTHER ? metric->unit_name : "";

	if (named && metric->unit == UNIT_COUNT)
		word = metric->name;
	return mem_printf("%s%s%s%s", metric->at_least ? "≥ " : "", metric_text(metric->unit, value).text,
			  *word ? " " : "", word);
}

/* Takes `figure`. */
static void add_fact(struct heading *heading, char *figure, const char *words)
{
	vec_push(&heading->facts, { figure, mem_string(words) });
}

static void add_total(struct heading *heading, const struct model *model, size_t metric, const char *words)
{
	add_fact(heading, heading_value(&model->metrics.items[metric], model_total(model, metric), false), words);
}

/* A loss, however small, never reads as none. */
static void add_share(struct heading *heading, const struct tally_vec *part, double whole, const char *words)
{
	double percent = whole > 0 ? 100 * profile_tally_total(part) / whole : 0;

	add_fact(heading, percent > 0 && percent < 0.01 ? mem_string("<0.01%") : mem_printf("%.2f%%", percent), words);
}

static const char *weight_words(const struct model *model)
{
	const char *name = model->metrics.items[model->weight].name;
	const char *mode = profile_string(model->profile, model->profile->info.mode);

	if (strcmp(name, METRIC_BYTES) == 0)
		return "allocated";
	if (strcmp(name, METRIC_TIME) != 0)
		return name;
	if (strcmp(mode, "off-cpu") == 0)
		return "off the CPU";
	if (strcmp(mode, "wall") == 0)
		return "on and off the CPU";
	return *mode ? "on the CPU" : "in all";
}

static void describe_recording(struct heading *heading, const struct model *model)
{
	const struct profile_info *info = &model->profile->info;

	if (info->duration)
		add_fact(heading, mem_string(text_time((double)info->duration).text), "long");
	if (info->frequency > 0)
		add_fact(heading, mem_string(text_count(info->frequency).text), "Hz");
	if (model->weight && strcmp(model->metrics.items[0].name, METRIC_SAMPLES) == 0)
		add_total(heading, model, 0, METRIC_SAMPLES);
	add_total(heading, model, model->weight, weight_words(model));
	if (info->taken > 0) {
		add_share(heading, &info->lost, info->taken, "lost");
		add_share(heading, &info->incomplete, info->user_stacks, "incomplete");
	}
}

static void describe_comparison(struct heading *heading, const struct model *model)
{
	add_fact(heading, mem_string(profile_string(model->profile, model->diff->metric)), "compared");
	add_total(heading, model, COMPARED_BEFORE, "before");
	add_total(heading, model, COMPARED_AFTER, "after");
	vec_push(&heading->notes,
		 model->diff->absolute
			 ? "Colour is the change in a frame's value. Width is the mean of before and after. "
			   "Percentages are of the total before."
			 : "Colour is the change in a frame's share. Width is the mean of before and after.");
}

struct heading heading_init(const struct model *model, const char *title)
{
	const struct profile *profile = model->profile;
	const char *target = profile_string(profile, profile->info.target);
	struct heading heading = { title ? title : target };

	if (!*heading.title)
		heading.title = model->diff ? "Difference" : "Flame graph";
	if (title && !strstr(title, target))
		add_fact(&heading, mem_string(target), "");
	if (model->diff)
		describe_comparison(&heading, model);
	else
		describe_recording(&heading, model);
	vec_each (note, &profile->info.notes)
		vec_push(&heading.notes, profile_string(profile, *note));
	if (model->dropped_negative)
		vec_push(&heading.notes, "Stacks with negative values are not drawn.");
	return heading;
}

void heading_deinit(struct heading *heading)
{
	vec_each (fact, &heading->facts) {
		free(fact->figure);
		free(fact->words);
	}
	vec_free(&heading->facts);
	vec_free(&heading->notes);
}
