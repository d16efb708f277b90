/* fifth PERCENT: about a second of CPU time, in five functions that take turns. The third is PERCENT slower. */
#include "tests/workloads/burn.h"

#include <stdlib.h>

#define ROUNDS 10
#define PART(name)                                                                                                     \
	FRAME static void name(double seconds)                                                                         \
	{                                                                                                              \
		burn(seconds);                                                                                         \
	}

PART(first)
PART(second)
PART(third)
PART(fourth)
PART(fifth)

int main(int argc, char **argv)
{
	double slower = argc > 1 ? strtod(argv[1], NULL) / 100 : 0;

	for (int round = 0; round < ROUNDS; round++) {
		first(0.2 / ROUNDS);
		second(0.2 / ROUNDS);
		third(0.2 / ROUNDS * (1 + slower));
		fourth(0.2 / ROUNDS);
		fifth(0.2 / ROUNDS);
	}
	return 0;
}
