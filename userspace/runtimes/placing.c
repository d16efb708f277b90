#include "runtimes/placing.h"

size_t placing_innermost(const struct placing *placing, size_t low)
{
	while (low < placing->depth && placing->addresses[low] == NATIVE_IS_FOREIGN)
		low++;
	return low;
}

void placing_pair(const struct placing *placing, struct run *runs, size_t count, size_t low, size_t high,
		  bool is_complete, loop_test *is_loop)
{
	size_t loops = 0, paired = 0;

	for (size_t i = low; i < high; i++)
		loops += is_loop(placing, i);
	for (; is_complete && paired + loops < count; paired++)
		runs[paired].native = placing_innermost(placing, low);
	/* With more to spare, the outer calls are running other chains, as under a greenlet. */
	bool skips_one = is_complete && loops == count + 1;
	for (size_t i = low; i < high && paired < count; i++) {
		if (!is_loop(placing, i))
			continue;
		if (!skips_one)
			runs[paired++].native = i;
		skips_one = false;
	}
	for (; paired < count; paired++)
		runs[paired].native = high;
}
