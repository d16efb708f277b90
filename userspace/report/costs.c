#include "report/costs.h"

#include <math.h>

enum role {
	ROLE_USER,
	ROLE_INTERPRETED,
	ROLE_COMPILED,
	ROLE_KERNEL,
	ROLE_SCHEDULER,
	ROLE_WAIT,
	ROLE_PROBE,
	ROLE_OTHER
};

struct meter {
	const struct profile *profile;
	uint8_t *roles; /* enum role, for each frame */
	struct interner own_stacks;
	uint32_t *own_stack_of; /* for each of the profile's stacks; 0 if it has no waker */
	int weight, samples, time, calls, bytes, allocations, bytes_squared, held, waits, wait_squared, wait_max;
};

static enum role role_of(const struct profile *profile, uint32_t number)
{
	static const enum role of_kind[FRAME_KIND_COUNT] = {
		[FRAME_NATIVE] = ROLE_USER,  [FRAME_KERNEL] = ROLE_KERNEL,
		[FRAME_JIT] = ROLE_COMPILED, [FRAME_INTERPRETED] = ROLE_INTERPRETED,
		[FRAME_MARKER] = ROLE_OTHER,
	};
	const struct frame *frame = profile_frame(profile, number);
	const char *name = profile_string(profile, frame->name);

	if (profile_frame_is_wait(profile, number))
		return ROLE_WAIT;
	if (strcmp(name, MARKER_PROBE_OVERHEAD) == 0)
		return ROLE_PROBE;
	return frame->kind == FRAME_KERNEL && function_is_scheduler(name) ? ROLE_SCHEDULER : of_kind[frame->kind];
}

static void cut_wakers(struct meter *meter)
{
	const struct profile *profile = meter->profile;
	AUTO_VEC struct u32_vec own = { 0 };

	meter->own_stack_of = mem_array(interner_count(&profile->stacks), sizeof(*meter->own_stack_of));
	for (uint32_t number = 0; number < interner_count(&profile->stacks); number++) {
		struct stack stack = profile_stack(profile, number);
		size_t waker = profile_find_waker(profile, stack);

		if (waker == stack.depth)
			continue;
		own.len = 0;
		vec_append(&own, stack.frames, waker);
		vec_push(&own, stack.frames[stack.depth - 1]);
		meter->own_stack_of[number] = interner_add(&meter->own_stacks, own.items, own.len * sizeof(*own.items));
	}
}

struct meter *meter_create(const struct profile *profile, int metric)
{
	struct meter meter = {
		.profile = profile,
		.roles = mem_alloc(profile->frames.len),
		.weight = metric,
		.samples = profile_find_metric(profile, METRIC_SAMPLES),
		.time = profile_find_metric(profile, METRIC_TIME),
		.calls = profile_find_metric(profile, METRIC_CALLS),
		.bytes = profile_find_metric(profile, METRIC_BYTES),
		.allocations = profile_find_metric(profile, METRIC_ALLOCATIONS),
		.bytes_squared = profile_find_metric(profile, METRIC_BYTES_SQUARED),
		.held = profile_find_metric(profile, METRIC_HELD),
		.waits = profile_find_metric(profile, METRIC_WAITS),
		.wait_squared = profile_find_metric(profile, METRIC_WAIT_SQUARED),
		.wait_max = profile_find_metric(profile, METRIC_WAIT_MAX),
	};

	for (uint32_t frame = 0; frame < profile->frames.len; frame++)
		meter.roles[frame] = (uint8_t)role_of(profile, frame);
	cut_wakers(&meter);
	return mem_copy(&meter, sizeof(meter));
}

void meter_destroy(struct meter *meter)
{
	if (!meter)
		return;
	interner_deinit(&meter->own_stacks);
	free(meter->own_stack_of);
	free(meter->roles);
	free(meter);
}

struct stack meter_stack(const struct meter *meter, uint32_t sample)
{
	uint32_t number = profile_sample(meter->profile, sample)->stack;
	struct interned own = interner_get(&meter->own_stacks, meter->own_stack_of[number]);

	return own.size ? (struct stack){ own.bytes, own.size / sizeof(uint32_t) }
			: profile_stack(meter->profile, number);
}

bool meter_has_wakers(const struct meter *meter)
{
	return interner_count(&meter->own_stacks) > 1;
}

size_t meter_self_position(const struct meter *meter, struct stack stack)
{
	size_t leaf = stack.depth - 1;
	size_t in_kernel = leaf;

	if (meter->roles[stack.frames[leaf]] != ROLE_WAIT)
		return leaf;
	for (size_t i = leaf; i-- > 0;) {
		enum role role = meter->roles[stack.frames[i]];

		if (role <= ROLE_COMPILED)
			return i;
		if (role == ROLE_KERNEL && in_kernel == leaf)
			in_kernel = i;
	}
	return in_kernel;
}

struct cost meter_sample(const struct meter *meter, uint32_t sample)
{
	const struct profile *profile = meter->profile;
	struct stack stack = profile_stack(profile, profile_sample(profile, sample)->stack);
	enum role leaf = stack.depth ? meter->roles[stack.frames[stack.depth - 1]] : ROLE_OTHER;
	struct cost cost = {
		.total = profile_value(profile, sample, meter->weight),
		.samples = profile_value(profile, sample, meter->samples),
		.time = profile_value(profile, sample, meter->time),
		.bytes = profile_value(profile, sample, meter->bytes),
		.allocations = profile_value(profile, sample, meter->allocations),
		.bytes_squared = profile_value(profile, sample, meter->bytes_squared),
		.held = profile_value(profile, sample, meter->held),
		.waits = profile_value(profile, sample, meter->waits),
		.wait_squared = profile_value(profile, sample, meter->wait_squared),
		.wait_max = profile_value(profile, sample, meter->wait_max),
	};

	cost.user = leaf <= ROLE_COMPILED ? cost.total : 0;
	cost.kernel = leaf == ROLE_KERNEL || leaf == ROLE_SCHEDULER || leaf == ROLE_PROBE ? cost.total : 0;
	cost.waiting = leaf == ROLE_WAIT ? cost.total : 0;
	cost.wait_time = leaf == ROLE_WAIT ? cost.time : 0;
	cost.time_without_probes = leaf == ROLE_PROBE ? 0 : cost.time;
	return cost;
}

void cost_add(struct cost *sum, const struct cost *part)
{
	sum->total += part->total;
	sum->samples += part->samples;
	sum->user += part->user;
	sum->kernel += part->kernel;
	sum->waiting += part->waiting;
	sum->time += part->time;
	sum->time_without_probes += part->time_without_probes;
	sum->held += part->held;
	if (part->bytes != 0 || part->allocations != 0) {
		sum->bytes += part->bytes;
		sum->allocations += part->allocations;
		sum->bytes_squared += part->bytes_squared;
	}
	if (part->waits != 0) {
		sum->waits += part->waits;
		sum->wait_time += part->wait_time;
		sum->wait_squared += part->wait_squared;
		sum->wait_max = fmax(sum->wait_max, part->wait_max);
	}
}

static void add_self(struct cost *cost, const struct cost *part, enum role role, double calls)
{
	cost->self += part->total;
	cost->self_samples += part->samples;
	cost->self_time += part->time;
	cost->self_bytes += part->bytes;
	cost->calls += calls;
	cost->self_compiled += role == ROLE_COMPILED ? part->total : 0;
	cost->self_tiered += role == ROLE_COMPILED || role == ROLE_INTERPRETED ? part->total : 0;
}

/* From the leaf, so that a recursive function has the tier of its innermost call, as its self cost does. */
static void add_stack(const struct meter *meter, const struct labels *labels, struct cost *costs, uint32_t *seen_in,
		      uint32_t sample)
{
	const struct sample *pair = profile_sample(meter->profile, sample);
	struct stack stack = meter_stack(meter, sample);
	struct cost part = meter_sample(meter, sample);
	double calls = profile_value(meter->profile, sample, meter->calls);

	if (labels->of_thread || !stack.depth) {
		struct cost *cost = &costs[labels->of_thread ? labels->of_thread[pair->thread] : labels->count];

		cost_add(cost, &part);
		add_self(cost, &part, ROLE_OTHER, calls);
		return;
	}
	uint32_t self = stack.frames[meter_self_position(meter, stack)];
	add_self(&costs[labels->of_frame[self]], &part, meter->roles[self], calls);
	for (size_t i = stack.depth; i-- > 0;) {
		uint32_t subject = labels->of_frame[stack.frames[i]];
		enum role role = meter->roles[stack.frames[i]];

		if (seen_in[subject] == sample + 1)
			continue;
		seen_in[subject] = sample + 1;
		cost_add(&costs[subject], &part);
		if (role == ROLE_COMPILED || role == ROLE_INTERPRETED) {
			costs[subject].tiered += part.total;
			costs[subject].compiled += role == ROLE_COMPILED ? part.total : 0;
		}
	}
}

struct cost_vec meter_costs(const struct meter *meter, const struct labels *labels)
{
	struct cost_vec costs = { 0 };
	AUTO_FREE uint32_t *seen_in = mem_array(labels->count, sizeof(*seen_in));

	vec_resize(&costs, labels->count + 1);
	for (uint32_t sample = 0; sample < meter->profile->samples.len; sample++)
		add_stack(meter, labels, costs.items, seen_in, sample);
	for (size_t i = 0; i < costs.len; i++) {
		costs.items[i].row.label = &labels->items[i];
		cost_finish(&costs.items[i]);
	}
	return costs;
}

double cost_deviation(double count, double sum, double sum_of_squares)
{
	if (count <= 0 || (sum_of_squares == 0 && sum != 0))
		return NAN;
	double mean = sum / count;
	double variance = sum_of_squares / count - mean * mean;
	/* What is left of subtracting two equal numbers is rounding. */
	return variance > mean * mean * 1e-12 ? sqrt(variance) : 0;
}

void cost_finish(struct cost *cost)
{
	cost->under_named_caller = NAN;
	cost->size_deviation = cost_deviation(cost->allocations, cost->bytes, cost->bytes_squared);
	cost->wait_max = cost->waits != 0 && cost->wait_max != 0 ? cost->wait_max : NAN;
	cost->wait_deviation = cost_deviation(cost->waits, cost->wait_time, cost->wait_squared);
}

int cost_compare_self(const void *left, const void *right)
{
	const struct cost *a = left;
	const struct cost *b = right;
	int order = COMPARE(b->self, a->self);

	order = order ? order : COMPARE(b->total, a->total);
	order = order ? order : COMPARE(b->calls, a->calls);
	order = order ? order : strcmp(a->row.label->name, b->row.label->name);
	return order ? order : strcmp(a->row.label->location, b->row.label->location);
}

int cost_compare_total(const void *left, const void *right)
{
	int order = COMPARE(((const struct cost *)right)->total, ((const struct cost *)left)->total);

	return order ? order : cost_compare_self(left, right);
}

int cost_compare_calls(const void *left, const void *right)
{
	int order = COMPARE(((const struct cost *)right)->calls, ((const struct cost *)left)->calls);

	return order ? order : cost_compare_self(left, right);
}

int cost_compare_bytes(const void *left, const void *right)
{
	int order = COMPARE(((const struct cost *)right)->bytes, ((const struct cost *)left)->bytes);

	return order ? order : cost_compare_self(left, right);
}
