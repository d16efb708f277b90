/* Built for another processor and without a C library, to be named and never run. */
__attribute__((always_inline)) static inline void inner(volatile int *cell)
{
	*cell = 0;
}

void outer(volatile int *cell);
void outer(volatile int *cell)
{
	inner(cell);
}
