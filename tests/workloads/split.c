/* split [SECONDS]: spends 60, 30 and 10% of SECONDS of CPU time (default 1) in main > run > sixty, thirty and ten. */
#include "tests/workloads/burn.h"

#include <stdlib.h>

/* Short, so that any window shows the shares, and no multiple of a usual sampling period. */
#define ROUND_SECONDS 0.0437

FRAME static void sixty(double round)
{
	burn(round * 0.6);
}

FRAME static void thirty(double round)
{
	burn(round * 0.3);
}

FRAME static void ten(double round)
{
	burn(round * 0.1);
}

FRAME static void run(double seconds)
{
	double end = thread_cpu_seconds() + seconds;

	for (double left = seconds; left > 0; left = end - thread_cpu_seconds()) {
		double round = left < ROUND_SECONDS ? left : ROUND_SECONDS;

		sixty(round);
		thirty(round);
		ten(round);
	}
}

int main(int argc, char **argv)
{
	run(argc > 1 ? strtod(argv[1], NULL) : 1);
	return 0;
}
