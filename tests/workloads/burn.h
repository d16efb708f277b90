/* Spending a known amount of the calling thread's CPU time, so that a busy machine does not change the true profile. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Marks a function that must appear in stacks under its own name: not inlined, cloned or merged with a twin. */
#if defined(__clang__)
#define FRAME __attribute__((noinline, used))
#else
#define FRAME __attribute__((noipa, used))
#endif

/* Put after a function's last call, which would otherwise become a jump and take the caller off the stack. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

#define BURN_INLINE static inline __attribute__((always_inline))

BURN_INLINE double thread_cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* About a nanosecond a round. The assembly hides the value from the optimiser. */
BURN_INLINE void spin(long rounds)
{
	uint64_t value = 1;

	for (long i = 0; i < rounds; i++) {
		value = value * 6364136223846793005ULL + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

/* Spends `seconds` in the function that calls it, to within about 0.2 ms. Reading the clock is a system call, which
 * takes under 1% of the time. */
BURN_INLINE void burn(double seconds)
{
	double end = thread_cpu_seconds() + seconds;

	do
		spin(150000);
	while (thread_cpu_seconds() < end);
}
