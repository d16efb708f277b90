/* Built twice, with the same bytes under two names. It needs no relocation, so it can be mapped by hand. */
#include "tests/workloads/burn.h"

#ifndef NAME
#define NAME in_a
#endif

void NAME(void);

void NAME(void)
{
	spin(100000);
}
