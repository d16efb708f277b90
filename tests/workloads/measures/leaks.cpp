// leaks: allocates in every way there is, frees some, and prints "FUNCTION BYTES" for what each way still holds.
// leaks steady: leaks 4 KiB at a time for ever.
#include "tests/workloads/burn.h"

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <malloc.h>
#include <new>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

namespace
{
// A multiple of every page size.
constexpr size_t unit = 1 << 16;
volatile size_t too_much = size_t{ 1 } << 62;

void use(void *memory)
{
	__asm__ volatile("" : : "r"(memory) : "memory");
}

char *map(size_t size, int protection = PROT_READ | PROT_WRITE, void *at = nullptr)
{
	return static_cast<char *>(
		mmap(at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0));
}
} // namespace

// Small and large blocks take different paths through an allocator. Every other one is kept.
#define WAY(name, allocate, release)                                                                                   \
	extern "C" FRAME void name()                                                                                   \
	{                                                                                                              \
		size_t held = 0;                                                                                       \
		for (size_t i = 0; i < 80; i++) {                                                                      \
			size_t size = size_t{ 2048 } << i / 2 % 10;                                                    \
			void *memory = nullptr;                                                                        \
			allocate;                                                                                      \
			use(memory);                                                                                   \
			if (i % 2)                                                                                     \
				held += size;                                                                          \
			else                                                                                           \
				release;                                                                               \
		}                                                                                                      \
		printf(#name " %zu\n", held);                                                                          \
	}

WAY(by_malloc, memory = malloc(size), free(memory))
WAY(by_calloc, memory = calloc(size / 16, 16), free(memory))
WAY(by_realloc, memory = realloc(realloc(memory, size / 2), size), free(memory))
WAY(by_failed_realloc, if (realloc(memory = malloc(size), too_much)) abort(), free(memory))
WAY(by_small_alignment, if (posix_memalign(&memory, 8, size)) abort(), free(memory))
WAY(by_large_alignment, memory = aligned_alloc(256, size), free(memory))
WAY(by_new, memory = operator new(size), operator delete(memory, size))
WAY(by_array_new, memory = operator new[](size, std::nothrow), operator delete[](memory))
WAY(by_aligned_new,
    memory = operator new (size, std::align_val_t{ 64 }), operator delete (memory, std::align_val_t{ 64 }))

extern "C" FRAME void *for_another_thread()
{
	void *memory = malloc(unit);

	puts("for_another_thread 0");
	return memory;
}

extern "C" FRAME void by_mmap()
{
	char *memory = map(16 * unit);

	munmap(memory + 2 * unit, 3 * unit);
	map(unit, PROT_NONE, memory + 8 * unit);
	use(map(64 * unit, PROT_NONE));
	munmap(map(32 * unit), 32 * unit);
	printf("by_mmap %zu\n", 12 * unit);
}

extern "C" FRAME void by_mremap()
{
	use(mremap(map(unit), unit, 5 * unit, MREMAP_MAYMOVE));
	printf("by_mremap %zu\n", 5 * unit);
}

extern "C" FRAME void in_small_steps()
{
	for (int i = 0; i < 20000; i++)
		use(malloc(500));
	KEEP_FRAME();
}

extern "C" FRAME void by_throwing()
{
	try {
		use(operator new(too_much));
	} catch (const std::bad_alloc &) {
		puts("by_throwing 0");
	}
}

extern "C" FRAME void steadily()
{
	for (;; usleep(1000))
		use(malloc(4096));
}

int main(int argc, char **)
{
	if (argc > 1)
		steadily();
	// An allocator sets itself up, and stdio takes its buffer, outside the functions that are measured.
	puts("");
	for (auto way :
	     { by_throwing, by_malloc, by_calloc, by_realloc, by_failed_realloc, by_small_alignment, by_large_alignment,
	       by_new, by_array_new, by_aligned_new, by_mmap, by_mremap, in_small_steps })
		way();
	std::thread(free, for_another_thread()).join();
}
