/* Functions whose symbols are easy to get wrong. It spends its time below a call that is a last instruction. */
#include "tests/workloads/burn.h"

#include <stdio.h>
#include <stdlib.h>

/* `framed` has no size, but the unwind table knows its extent. `bare` has neither. `nameless` follows it unnamed. */
__asm__(".text\n"
	"framed: .cfi_startproc\n nop\n nop\n nop\n ret\n .cfi_endproc\n"
	"bare: nop\n nop\n nop\n ret\n"
	".Lnameless: .cfi_startproc\n nop\n nop\n nop\n ret\n .cfi_endproc\n");

__attribute__((cold, noinline)) static void complain(int value)
{
	printf("%d\n", value);
}

/* GCC moves the unlikely branch to __hidden_name.cold, though the function's public name is another. */
static FRAME int __hidden_name(int value) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
	if (value == 42) {
		complain(value);
		complain(value + 1);
	}
	return value + 1;
}
int public_name(int value) __attribute__((alias("__hidden_name")));

static __attribute__((noinline)) int cloned(const int *value, int factor)
{
	return printf("%d", *value * factor);
}

static FRAME _Noreturn void finish(double seconds)
{
	burn(seconds);
	exit(0);
}

static FRAME _Noreturn void ends_in_call(double seconds)
{
	finish(seconds);
}

int main(int argc, char **argv)
{
	if (argc > 2)
		return cloned(&argc, 7) + public_name(argc);
	ends_in_call(argc > 1 ? strtod(argv[1], NULL) : 0.1);
}
