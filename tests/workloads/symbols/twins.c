/* Two functions with equal code, each with an inlined callee of its own. It is C and C++, and LINKAGE is empty or
 * static. The tests find each line by the comment at its end. */
#define SPIN __asm__ volatile("mov $300000, %%ecx; 1: dec %%ecx; jnz 1b" ::: "ecx", "cc")
#ifndef LINKAGE
#define LINKAGE static
#endif

static inline __attribute__((always_inline)) void render_step(void)
{
	SPIN; /* runs render_step */
}

LINKAGE __attribute__((noinline)) void render(void)
{
	render_step(); /* runs render */
}

static inline __attribute__((always_inline)) void checksum_step(void)
{
	SPIN; /* runs checksum_step */
}

LINKAGE __attribute__((noinline)) void checksum(void)
{
	checksum_step(); /* runs checksum */
}

int main(void)
{
	render();
	checksum();
	return 0;
}
