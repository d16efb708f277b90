/* paths COUNT: spends 0.21 ms in each of COUNT distinct stacks, up to 65,536. That is one sample each at 4,999 Hz.
 * A stack spells its number in binary, with frames named zero and one, and ends in path_end. */
#include "tests/workloads/burn.h"

#include <stdlib.h>

enum { DIGITS = 16 };

static void zero(unsigned int rest, int digits);
static void one(unsigned int rest, int digits);

FRAME static void path_end(void)
{
	double end = thread_cpu_seconds() + 0.00021;

	while (thread_cpu_seconds() < end)
		spin(10000);
}

BURN_INLINE void descend(unsigned int rest, int digits)
{
	if (!digits)
		path_end();
	else
		(rest & 1 ? one : zero)(rest >> 1, digits - 1);
	KEEP_FRAME();
}

FRAME static void zero(unsigned int rest, int digits)
{
	descend(rest, digits);
}

FRAME static void one(unsigned int rest, int digits)
{
	descend(rest, digits);
}

int main(int argc, char **argv)
{
	unsigned int count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;

	for (unsigned int path = 0; path < count; path++)
		descend(path, DIGITS);
	return 0;
}
