/* Spends its time in main;outer;middle;inner, of which the last two are inlined. The tests find each line by the
 * comment at its end. */
#include "tests/workloads/burn.h"

#include <stdlib.h>

BURN_INLINE void inner(void) /* declares inner */
{
	__asm__ volatile("mov $300000, %%ecx; 1: dec %%ecx; jnz 1b" ::: "ecx", "cc"); /* runs inner */
}

BURN_INLINE void middle(void) /* declares middle */
{
	inner(); /* runs middle */
}

static FRAME void outer(double seconds) /* declares outer */
{
	double end = thread_cpu_seconds() + seconds;

	do
		middle(); /* runs outer */
	while (thread_cpu_seconds() < end);
}

int main(int argc, char **argv)
{
	outer(argc > 1 ? strtod(argv[1], NULL) : 0.1); /* runs main */
	return 0;
}
