// allocs: asks for about 2 GB in mixed sizes, in every way there is, and prints "FUNCTION BYTES COUNT" for each way.
#include "tests/workloads/burn.h"

#include <cstdio>
#include <cstdlib>
#include <malloc.h>
#include <new>

namespace
{
constexpr int rounds = 5000;

// From 16 bytes to 512 KiB, evenly spread over the powers of two.
size_t next_size(uint64_t &state)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	size_t least = size_t{ 16 } << (state >> 33) % 15;
	return (least + (state >> 13) % least) & ~size_t{ 15 };
}

void use(void *memory)
{
	__asm__ volatile("" : : "r"(memory) : "memory");
}
} // namespace

#define WAY(name, allocate, release)                                                                                   \
	extern "C" FRAME void name(size_t size)                                                                        \
	{                                                                                                              \
		void *memory = nullptr;                                                                                \
		allocate;                                                                                              \
		use(memory);                                                                                           \
		release;                                                                                               \
		KEEP_FRAME();                                                                                          \
	}

WAY(by_malloc, memory = malloc(size), free(memory))
WAY(by_calloc, memory = calloc(size / 16, 16), free(memory))
// glibc passes these two on to malloc.
WAY(by_realloc, memory = realloc(memory, size), free(memory))
WAY(by_small_alignment, if (posix_memalign(&memory, 8, size)) abort(), free(memory))
WAY(by_large_alignment, memory = memalign(256, size), free(memory))
WAY(by_new, memory = operator new(size), operator delete(memory))
WAY(by_aligned_new,
    memory = operator new (size, std::align_val_t{ 16 }), operator delete (memory, std::align_val_t{ 16 }))
WAY(by_small_steps, memory = malloc(size), free(memory))

int main()
{
	const struct {
		const char *name;
		void (*allocate)(size_t);
	} ways[] = { { "by_malloc", by_malloc },
		     { "by_calloc", by_calloc },
		     { "by_realloc", by_realloc },
		     { "by_small_alignment", by_small_alignment },
		     { "by_large_alignment", by_large_alignment },
		     { "by_new", by_new },
		     { "by_aligned_new", by_aligned_new } };
	uint64_t state = 1;

	for (const auto &way : ways) {
		size_t total = 0;

		for (int i = 0; i < rounds; i++) {
			size_t size = next_size(state);

			way.allocate(size);
			total += size;
		}
		printf("%s %zu %d\n", way.name, total, rounds);
	}
	// Every one of these is too small to be sure of a stack.
	for (int i = 0; i < rounds * 8; i++)
		by_small_steps(4000);
	printf("by_small_steps %d %d\n", rounds * 8 * 4000, rounds * 8);
}
