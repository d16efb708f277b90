#include "symbols/span.h"

#include "base/sort.h"

/* How far back to look for a span that reaches over its successors, such as a function with labels in it. */
#define NESTED_MAX 256

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left;
	const struct span *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->value, b->value);
}

void spans_sort(struct span_vec *spans)
{
	vec_sort_by(spans, start, compare_spans);
}

size_t spans_rank(const struct span_vec *spans, uint64_t address)
{
	size_t low = 0;

	for (size_t high = spans->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (spans->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct span *spans_find(const struct span_vec *spans, uint64_t address)
{
	size_t rank = spans_rank(spans, address);

	for (size_t back = 1; back <= rank && back <= NESTED_MAX; back++) {
		const struct span *span = &spans->items[rank - back];

		if (address - span->start >= span->size)
			continue;
		while (span > spans->items && span[-1].start == span->start && span[-1].size == span->size)
			span--;
		return span;
	}
	return NULL;
}

size_t spans_count_equal(const struct span_vec *spans, const struct span *first)
{
	size_t count = 0;

	while (first && count < NESTED_MAX && first + count <= &vec_last(spans) && first[count].start == first->start &&
	       first[count].size == first->size)
		count++;
	return count;
}
