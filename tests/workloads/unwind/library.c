/* A library for `frames late_library`. With DAMAGED, its unwind information cannot be run. */
#include "tests/workloads/burn.h"

void in_library(void (*callee)(void));

void in_library(void (*callee)(void))
{
#ifdef DAMAGED
	__asm__ volatile(".cfi_escape 0x0b"); /* restores a state that was never remembered */
#endif
	callee();
	KEEP_FRAME();
}
