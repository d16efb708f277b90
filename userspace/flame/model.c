#include "flame/model.h"

#include "profile/functions.h"
#include "profile/metrics.h"

static void add_metric(struct model *model, int source)
{
	const struct profile *profile = model->profile;
	const char *name = metric_name(profile, source);

	if (source == profile_default_metric(profile) && !model->diff)
		model->weight = model->metrics.len;
	vec_push(&model->metrics, { name, metric_unit_name(profile, source), profile->metrics.items[source].unit,
				    metric_is_lower_bound(profile, name), source });
}

static bool adds_up(const char *metric)
{
	return strcmp(metric, METRIC_WAIT_MAX) != 0 && strcmp(metric, METRIC_WAIT_SQUARED) != 0 &&
	       strcmp(metric, METRIC_BYTES_SQUARED) != 0;
}

/* Samples come first, where readers of flamegraph.pl's tooltips look for them. */
static void choose_metrics(struct model *model)
{
	const struct profile *profile = model->profile;
	int samples = profile_find_metric(profile, METRIC_SAMPLES);

	if (model->diff && profile->metrics.len)
		add_metric(model, DIFF_AFTER);
	if (samples >= 0)
		add_metric(model, samples);
	for (int i = 0; i < (model->diff ? DIFF_SIDES : (int)profile->metrics.len); i++) {
		if (i != samples && (adds_up(metric_name(profile, i)) || i == profile_default_metric(profile)))
			add_metric(model, i);
	}
	while (model->metrics.len <= (model->diff ? COMPARED_AFTER : 0))
		vec_push(&model->metrics, { METRIC_SAMPLES, "count", UNIT_COUNT, false, -1 });
}

static double source_value(const struct model *model, uint32_t sample, size_t metric)
{
	double value = profile_value(model->profile, sample, model->metrics.items[metric].source);

	return value > 0 ? value : 0;
}

double model_value(const struct model *model, uint32_t sample, size_t metric)
{
	if (!model->diff || metric != COMPARED_WIDTH)
		return source_value(model, sample, metric);
	return (source_value(model, sample, COMPARED_BEFORE) * model->before_scale +
		source_value(model, sample, COMPARED_AFTER)) /
	       2;
}

/* Returns the code of each frame. */
static uint32_t *add_functions(struct model *model)
{
	const struct profile *profile = model->profile;
	AUTO(functions) functions = functions_create(profile);
	uint32_t *codes = mem_array(profile->frames.len, sizeof(*codes));
	size_t first = model->functions.len;

	for (size_t i = 0; i < functions->count; i++) {
		const struct frame *frame = profile_frame(profile, functions->frame[i]);

		vec_push(&model->functions, { frame->name, frame->module, frame->file,
					      frame->start_line ? frame->start_line : frame->line });
	}
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		codes[i] = CODE(first + functions->of_frame[i], palette_style_of(profile, profile_frame(profile, i)));
		model->functions.items[CODE_FUNCTION(codes[i])].styles |= 1U << CODE_STYLE(codes[i]);
	}
	return codes;
}

static int compare_processes(const void *a, const void *b, void *profile)
{
	return strcmp(profile_string(profile, profile_thread(profile, *(const uint32_t *)a)->process),
		      profile_string(profile, profile_thread(profile, *(const uint32_t *)b)->process));
}

/* Two builds of one program often have two names. A frame for each would leave them no stack in common. */
static bool compares_single_processes(const struct model *model)
{
	const struct profile *profile = model->profile;
	const struct thread *first[DIFF_SIDES] = { 0 };

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		const struct thread *thread = profile_thread(profile, profile_sample(profile, sample)->thread);

		for (int side = 0; side < DIFF_SIDES; side++) {
			if (profile_value(profile, sample, side) == 0)
				continue;
			first[side] = first[side] ? first[side] : thread;
			if (first[side]->process != thread->process)
				return false;
		}
	}
	return true;
}

/* Returns the code of each thread's process name, or 0 where it gets no frame. */
static uint32_t *add_processes(struct model *model)
{
	const struct profile *profile = model->profile;
	uint32_t *codes = mem_array(profile->threads.len, sizeof(*codes));
	AUTO_FREE uint32_t *threads = mem_array(profile->threads.len, sizeof(*threads));

	if (model->diff && compares_single_processes(model))
		return codes;
	for (uint32_t i = 0; i < profile->threads.len; i++)
		threads[i] = i;
	qsort_r(threads, profile->threads.len, sizeof(*threads), compare_processes, (void *)profile);
	for (size_t i = 0; i < profile->threads.len; i++) {
		string_id name = profile_thread(profile, threads[i])->process;

		if (name && name != vec_last(&model->functions).name)
			vec_push(&model->functions, { name });
		codes[threads[i]] = name ? CODE(model->functions.len - 1, STYLE_PROCESS) : 0;
	}
	return codes;
}

static bool has_value(struct model *model, uint32_t sample)
{
	bool found = false;

	for (size_t metric = 0; metric < model->metrics.len; metric++)
		found |= model_value(model, sample, metric) > 0;
	model->dropped_negative |=
		profile_value(model->profile, sample, model->metrics.items[model->weight].source) < 0;
	return found;
}

static void add_rows(struct model *model)
{
	const struct profile *profile = model->profile;
	AUTO_FREE uint32_t *thread_codes = add_processes(model);
	AUTO_FREE uint32_t *frame_codes = add_functions(model);
	size_t size = 0;

	if (model->functions.len > UINT32_MAX / STYLE_COUNT)
		mem_exhausted();
	for (uint32_t sample = 0; sample < profile->samples.len; sample++)
		size += profile_stack(profile, profile_sample(profile, sample)->stack).depth + 1;
	uint32_t *codes = model->codes = mem_array(size, sizeof(*codes));

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		struct stack stack = profile_stack(profile, profile_sample(profile, sample)->stack);
		uint32_t process = thread_codes[profile_sample(profile, sample)->thread];
		uint32_t len = (uint32_t)stack.depth + (process != 0);

		if (!has_value(model, sample))
			continue;
		if (process)
			codes[model->inverted ? stack.depth : 0] = process;
		for (size_t i = 0, waker = profile_find_waker(profile, stack); i < stack.depth; i++) {
			uint32_t code = frame_codes[stack.frames[i]];

			if (i >= waker && i + 1 < stack.depth) {
				bool is_kernel = profile_frame(profile, stack.frames[i])->kind == FRAME_KERNEL;

				code = CODE(CODE_FUNCTION(code), is_kernel ? STYLE_KERNEL_WAKER : STYLE_WAKER);
				model->functions.items[CODE_FUNCTION(code)].styles |= 1U << CODE_STYLE(code);
			}
			codes[model->inverted ? stack.depth - 1 - i : i + (process != 0)] = code;
		}
		vec_push(&model->rows, { .codes = codes, .len = len, .sample = sample });
		codes += len;
	}
}

static uint32_t shared_functions(const struct model_row *a, const struct model_row *b)
{
	uint32_t most = a->len < b->len ? a->len : b->len;
	uint32_t depth = 0;

	while (depth < most &&
	       (a->codes[depth] == b->codes[depth] || CODE_FUNCTION(a->codes[depth]) == CODE_FUNCTION(b->codes[depth])))
		depth++;
	return depth;
}

static int compare_rows(const void *left, const void *right)
{
	const struct model_row *a = left;
	const struct model_row *b = right;
	uint32_t depth = shared_functions(a, b);

	return depth < a->len && depth < b->len ? COMPARE(a->codes[depth], b->codes[depth]) : COMPARE(a->len, b->len);
}

static void sort_rows(struct model *model)
{
	size_t count = model->metrics.len;
	double *sums = model->sums = mem_array(model->rows.len + 1, count * sizeof(*sums));

	vec_sort(&model->rows, compare_rows);
	vec_each (row, &model->rows) {
		row->shared = row == model->rows.items ? 0 : shared_functions(row - 1, row);
		for (size_t metric = 0; metric < count; metric++, sums++)
			sums[count] = *sums + model_value(model, row->sample, metric);
	}
}

struct model model_init(const struct profile *profile, const struct diff *diff, bool invert)
{
	struct model model = { profile, diff, .before_scale = diff && diff->scale > 0 ? diff->scale : 1,
			       .inverted = invert };

	vec_resize(&model.functions, FUNCTION_LEFT_OUT + 1);
	choose_metrics(&model);
	add_rows(&model);
	sort_rows(&model);
	return model;
}

void model_deinit(struct model *model)
{
	vec_free(&model->functions);
	vec_free(&model->metrics);
	vec_free(&model->rows);
	free(model->codes);
	free(model->sums);
}
