/* victim SECONDS [GATE]: once the file GATE exists, it spends its time in main;enter;NAME_caller;NAME_leaf.
 *
 * It is built twice, with different values of NAME and of STACK_USE. So names or unwind rules that come from the wrong
 * build are plausible, and show. As a library it is entered at enter(). */
#include "tests/workloads/burn.h"

#include <stdlib.h>
#include <unistd.h>

#ifndef NAME
#define NAME genuine
#define STACK_USE 16
#endif
#define PASTE(name, role) name##_##role
#define FUNCTION(name, role) PASTE(name, role)

void enter(double seconds);

static FRAME void FUNCTION(NAME, leaf)(double seconds)
{
	char room[STACK_USE];

	__asm__ volatile("" : : "r"(room) : "memory");
	burn(seconds);
}

static FRAME void FUNCTION(NAME, caller)(double seconds)
{
	FUNCTION(NAME, leaf)(seconds);
	KEEP_FRAME();
}

FRAME void enter(double seconds)
{
	FUNCTION(NAME, caller)(seconds);
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	while (argc > 2 && access(argv[2], F_OK) != 0)
		usleep(5000);
	enter(argc > 1 ? strtod(argv[1], NULL) : 0.1);
	return 0;
}
