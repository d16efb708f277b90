#include "formats/perf_data/order.h"

struct held_record {
	struct perf_record record; /* its body is a copy */
	uint64_t number;
};

static int by_time(const void *left, const void *right)
{
	const struct held_record *a = left;
	const struct held_record *b = right;

	return a->record.time != b->record.time ? COMPARE(a->record.time, b->record.time)
						: COMPARE(a->number, b->number);
}

/* Handles those up to a time, and then the oldest until no more than `most_bytes` are left. */
static struct error *release(struct perf_order *order, uint64_t until, size_t most_bytes)
{
	struct error *error = NULL;
	size_t done = 0;

	vec_sort(&order->held, by_time);
	for (; !error && done < order->held.len; done++) {
		const struct perf_record *record = &order->held.items[done].record;

		if (record->time > until && order->bytes <= most_bytes)
			break;
		error = order->handle(order->context, record);
		order->bytes -= record->body.size + sizeof(struct held_record);
		free((void *)record->body.data);
	}
	order->held.len -= done;
	if (done)
		memmove(order->held.items, order->held.items + done, order->held.len * sizeof(struct held_record));
	return error;
}

struct error *perf_order_add(struct perf_order *order, const struct perf_record *record)
{
	struct held_record held = { *record, order->count++ };

	if (!record->time)
		return order->handle(order->context, record);
	held.record.body.data = mem_copy(record->body.data, record->body.size);
	vec_push(&order->held, held);
	order->bytes += record->body.size + sizeof(held);
	order->latest = record->time > order->latest ? record->time : order->latest;
	return order->bytes > LIMIT_PERF_HELD_BYTES ? release(order, 0, LIMIT_PERF_HELD_BYTES / 2) : NULL;
}

struct error *perf_order_end_round(struct perf_order *order)
{
	uint64_t until = order->latest_of_last_round;

	order->latest_of_last_round = order->latest;
	return release(order, until, SIZE_MAX);
}

struct error *perf_order_finish(struct perf_order *order)
{
	return release(order, UINT64_MAX, 0);
}

void perf_order_deinit(struct perf_order *order)
{
	vec_each (held, &order->held)
		free((void *)held->record.body.data);
	vec_free(&order->held);
}
