// leaving SECONDS throw|longjmp|swapcontext|fiber: all the time, control leaves a function by another way than a
// return.
#include "tests/workloads/burn.h"

#include <boost/context/fiber.hpp>
#include <csetjmp>
#include <cstdlib>
#include <string>
#include <ucontext.h>

static jmp_buf buffer;
static ucontext_t contexts[2];

struct guard {
	~guard()
	{
		KEEP_FRAME();
	}
};

extern "C" {

FRAME static void inner(bool jumps)
{
	if (jumps)
		longjmp(buffer, 1); // NOLINT(cert-err52-cpp)
	throw 1;
}

FRAME static void middle(bool jumps)
{
	if (jumps) {
		inner(true);
	} else {
		guard cleans_up;

		inner(false);
	}
	KEEP_FRAME();
}

FRAME static void catcher()
{
	try {
		middle(false);
	} catch (int) {
		KEEP_FRAME();
	}
}

FRAME static void jumper()
{
	if (!setjmp(buffer)) // NOLINT(cert-err52-cpp)
		middle(true);
	KEEP_FRAME();
}

FRAME static void coroutine()
{
	for (;;)
		swapcontext(&contexts[1], &contexts[0]);
}

FRAME static void resumer()
{
	static char stack[1 << 16];

	if (!contexts[1].uc_stack.ss_sp) {
		getcontext(&contexts[1]);
		contexts[1].uc_stack = { stack, 0, sizeof(stack) };
		makecontext(&contexts[1], coroutine, 0);
	}
	swapcontext(&contexts[0], &contexts[1]);
	KEEP_FRAME();
}

FRAME static void in_fiber()
{
	spin(30);
}

FRAME static void switcher()
{
	static auto *fiber = new boost::context::fiber([](boost::context::fiber &&other) {
		for (;; in_fiber())
			other = std::move(other).resume();
		return std::move(other);
	});

	*fiber = std::move(*fiber).resume();
}
}

int main(int argc, char **argv)
{
	const std::string way = argv[argc - 1];
	void (*run)() = way == "throw" ? catcher : way == "longjmp" ? jumper : way == "fiber" ? switcher : resumer;

	while (thread_cpu_seconds() < strtod(argv[1], nullptr))
		for (int i = 0; i < 2000; i++)
			run();
	return 0;
}
