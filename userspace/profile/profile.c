#include "profile/profile.h"

struct profile *profile_create(void)
{
	struct profile *profile = mem_alloc(sizeof(*profile));

	profile->mappings = TABLE_OF_KEYS(struct profile_mapping);
	profile_add_mapping(profile, &(struct profile_mapping){ 0 });
	profile_add_mapping(profile, &(struct profile_mapping){ .limit = UINT64_MAX });
	profile->frames = TABLE_OF_KEYS(struct frame);
	profile->threads = TABLE_OF_KEYS(struct thread);
	profile->samples = TABLE_OF_KEYS(struct sample);
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	interner_deinit(&profile->strings);
	interner_deinit(&profile->stacks);
	table_deinit(&profile->mappings);
	table_deinit(&profile->frames);
	table_deinit(&profile->threads);
	table_deinit(&profile->samples);
	vec_free(&profile->metrics);
	vec_free(&profile->values);
	vec_free(&profile->timeline);
	vec_free(&profile->distributions);
	vec_free(&profile->info.lost);
	vec_free(&profile->info.incomplete);
	vec_free(&profile->info.lower_bounds);
	vec_free(&profile->info.notes);
	free(profile);
}

string_id profile_add_string(struct profile *profile, const char *text)
{
	return interner_add_string(&profile->strings, text);
}

uint32_t profile_add_mapping(struct profile *profile, const struct profile_mapping *mapping)
{
	return table_insert(&profile->mappings, mapping, NULL);
}

uint32_t profile_add_frame(struct profile *profile, const struct frame *frame)
{
	return table_insert(&profile->frames, frame, NULL);
}

uint32_t profile_add_marker(struct profile *profile, const char *name)
{
	struct frame frame = { .name = profile_add_string(profile, name), .kind = FRAME_MARKER };

	return profile_add_frame(profile, &frame);
}

uint32_t profile_add_stack(struct profile *profile, const uint32_t *frames, size_t depth)
{
	return interner_add(&profile->stacks, frames, depth * sizeof(*frames));
}

uint32_t profile_add_thread(struct profile *profile, const struct thread *thread)
{
	return table_insert(&profile->threads, thread, NULL);
}

uint32_t profile_add_sample(struct profile *profile, uint32_t thread, uint32_t stack)
{
	/* A profile is written even if an allocation fails, so no sample may be without its values. */
	vec_reserve(&profile->values, (profile->samples.len + 1) * profile->metrics.len);
	uint32_t sample = table_insert(&profile->samples, &(struct sample){ thread, stack }, NULL);
	vec_resize(&profile->values, profile->samples.len * profile->metrics.len);
	return sample;
}

int profile_find_metric(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->metrics.len; i++) {
		if (strcmp(profile_string(profile, profile->metrics.items[i].name), name) == 0)
			return (int)i;
	}
	return -1;
}

int profile_add_metric(struct profile *profile, const char *name, enum unit unit)
{
	int found = profile_find_metric(profile, name);
	size_t old = profile->metrics.len;

	if (found >= 0)
		return found;
	vec_push(&profile->metrics, { .name = profile_add_string(profile, name), .unit = unit });
	vec_resize(&profile->values, profile->samples.len * (old + 1));
	for (size_t sample = profile->samples.len; sample-- > 0;) {
		double *row = &profile->values.items[sample * (old + 1)];

		memmove(row, &profile->values.items[sample * old], old * sizeof(*row));
		row[old] = 0;
	}
	return (int)old;
}

void profile_add_value(struct profile *profile, uint32_t sample, int metric, double value)
{
	double *cell = &profile->values.items[sample * profile->metrics.len + (size_t)metric];

	if (strcmp(profile_string(profile, profile->metrics.items[metric].name), METRIC_WAIT_MAX) != 0)
		*cell += value;
	else if (value > *cell)
		*cell = value;
}

void profile_add_tally(struct tally_vec *tallies, string_id cause, string_id module, double count)
{
	vec_each (tally, tallies) {
		if (tally->cause == cause && tally->module == module) {
			tally->count += count;
			return;
		}
	}
	vec_push(tallies, { cause, module, count });
}

void profile_add_once(struct profile *profile, struct u32_vec *list, const char *text)
{
	string_id id = profile_add_string(profile, text);

	vec_each (item, list) {
		if (*item == id)
			return;
	}
	vec_push(list, id);
}

struct distribution *profile_add_distribution(struct profile *profile, uint32_t frame, uint32_t argument)
{
	vec_each (distribution, &profile->distributions) {
		if (distribution->frame == frame && distribution->argument == argument)
			return distribution;
	}
	vec_push(&profile->distributions, { .frame = frame, .argument = argument });
	return &vec_last(&profile->distributions);
}

int profile_default_metric(const struct profile *profile)
{
	int metric = profile_find_metric(profile, profile_string(profile, profile->info.default_metric));

	if (metric < 0)
		metric = profile_find_metric(profile, METRIC_TIME);
	return metric < 0 && profile->metrics.len ? 0 : metric;
}

double profile_total(const struct profile *profile, int metric)
{
	double total = 0;

	for (uint32_t sample = 0; sample < profile->samples.len; sample++)
		total += profile_value(profile, sample, metric);
	return total;
}

double profile_tally_total(const struct tally_vec *tallies)
{
	double total = 0;

	vec_each (tally, tallies)
		total += tally->count;
	return total;
}

static char *process_title(const struct profile *profile, const struct thread *thread)
{
	const char *name = profile_string(profile, thread->process);

	if (!thread->pid)
		return mem_string(name);
	return *name ? mem_printf("Process %u (%s)", thread->pid, name) : mem_printf("Process %u", thread->pid);
}

char *profile_thread_title(const struct profile *profile, uint32_t thread_number)
{
	const struct thread *thread = profile_thread(profile, thread_number);
	const char *name = profile_string(profile, thread->name);

	if (thread->label)
		return mem_string(profile_string(profile, thread->label));
	AUTO_FREE char *process = process_title(profile, thread);
	const char *space = *process ? " " : "";
	if (thread->tid)
		return mem_printf("%s%sThread %u \"%s\"", process, space, thread->tid, name);
	if (thread->name && thread->name != thread->process)
		return mem_printf("%s%sThread \"%s\"", process, space, name);
	return mem_string(*process ? process : "All threads");
}

const char *frame_kind_name(enum frame_kind kind)
{
	static const char *const names[FRAME_KIND_COUNT] = { "native", "kernel", "jit", "interpreted", "marker" };

	return names[kind];
}
