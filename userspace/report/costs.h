/* What each function, or other subject, cost.
 *
 * A sample is the self cost of one frame, and part of the total cost of every subject on its stack, once. That frame is
 * the leaf, except in a wait: every wait ends in the scheduler, so its self cost goes to the code that asked to wait.
 */
#pragma once

#include "report/labels.h"

/* A row of a sheet. What is not named self is total. */
struct cost {
	struct row row;
	double self, total; /* weights */
	double self_samples, samples;
	double user, kernel, waiting; /* parts of the total */
	double self_compiled, self_tiered, compiled, tiered; /* tiered is interpreted or compiled */
	double self_time, time, time_without_probes;
	double calls; /* of the subject itself */
	double self_bytes, bytes, allocations, bytes_squared, size_deviation;
	double held;
	double waits, wait_time, wait_squared, wait_max, wait_deviation;
	const char *named_caller; /* see unnamed_find_callers() */
	double under_named_caller; /* the part of the total, or NAN */
};
struct cost_vec VEC(struct cost);

/* Knows a profile's metrics and the roles of its frames. It refers to the profile, which must not change. */
struct meter;

NEVER_NULL struct meter *meter_create(const struct profile *profile, int metric);
void meter_destroy(struct meter *meter);
DEFINE_AUTO(meter)

/* A sample's stack without its waker, whose functions did not wait. */
struct stack meter_stack(const struct meter *meter, uint32_t sample);
bool meter_has_wakers(const struct meter *meter);
/* The position of the frame whose self cost the stack is. The stack is not empty. */
size_t meter_self_position(const struct meter *meter, struct stack stack);
/* The cost of one sample, with no self values. */
struct cost meter_sample(const struct meter *meter, uint32_t sample);
/* One cost for each label, the last too, in their order. The caller frees the vector. */
struct cost_vec meter_costs(const struct meter *meter, const struct labels *labels);

/* Adds the totals of `part`. */
void cost_add(struct cost *sum, const struct cost *part);
/* Fills the deviations, when all has been added. */
void cost_finish(struct cost *cost);
/* The standard deviation of a population, or NAN if it is empty. */
double cost_deviation(double count, double sum, double sum_of_squares);
/* For qsort: heaviest first, and then in an order that does not depend on the input's. */
int cost_compare_self(const void *left, const void *right);
int cost_compare_total(const void *left, const void *right);
int cost_compare_calls(const void *left, const void *right);
int cost_compare_bytes(const void *left, const void *right);
