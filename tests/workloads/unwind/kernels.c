/* kernels SECONDS NAME: main;outer;middle;NAME;callee. It keeps frame pointers, which lead from NAME to `outer`. */
#include "tests/workloads/burn.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef void kernel(void (*callee)(void));

FRAME static void callee(void)
{
	__asm__ volatile("xor %%r13d, %%r13d; xor %%r14d, %%r14d" : : : "r12", "r13", "r14");
	spin(200000);
}

FRAME static void middle(kernel *run)
{
	run(callee);
	KEEP_FRAME();
}

FRAME static void outer(double seconds, kernel *run)
{
	while (thread_cpu_seconds() < seconds)
		middle(run);
}

int main(int argc, char **argv)
{
	outer(strtod(argv[1], NULL), (kernel *)dlsym(RTLD_DEFAULT, argv[2]));
	return 0;
}
