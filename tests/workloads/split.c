/* split [SECONDS]: spends 60, 30 and 10% of SECONDS of CPU time (default 1) in main > run > sixty, thirty and ten.
 * split counted: divides a fixed amount of work likewise. That holds in an emulator too, whose clock runs on while a
 * busy host keeps it waiting. */
#include "tests/workloads/burn.h"

#include <stdlib.h>
#include <string.h>

/* Short, so that any window shows the shares, and no multiple of a usual sampling period. */
#define ROUND_SECONDS 0.0437

#define COUNTED_ROUNDS 500

/* A round of 0 is a counted one. */
BURN_INLINE void work(double round, long percent)
{
	if (round > 0)
		burn(round * (double)percent / 100);
	else
		spin(percent * 10000);
}

FRAME static void sixty(double round)
{
	work(round, 60);
}

FRAME static void thirty(double round)
{
	work(round, 30);
}

FRAME static void ten(double round)
{
	work(round, 10);
}

FRAME static void run(double seconds, int counted_rounds)
{
	double end = thread_cpu_seconds() + seconds;

	for (int i = 0; i < counted_rounds; i++) {
		sixty(0);
		thirty(0);
		ten(0);
	}
	for (double left = seconds; left > 0; left = end - thread_cpu_seconds()) {
		double round = left < ROUND_SECONDS ? left : ROUND_SECONDS;

		sixty(round);
		thirty(round);
		ten(round);
	}
}

int main(int argc, char **argv)
{
	run(argc > 1 ? strtod(argv[1], NULL) : 1, argc > 1 && strcmp(argv[1], "counted") == 0 ? COUNTED_ROUNDS : 0);
	return 0;
}
