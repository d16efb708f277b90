#include "base/memory.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* They are never touched, so they cost only what is limited where allocations can fail: addresses, or commitment. */
#define RESERVE_SIZE ((size_t)12 << 20)

static struct {
	_Atomic(void *) first_reserve, last_reserve;
	atomic_bool was_short;
	void (*last_resort)(void *context);
	void *_Atomic context;
} insurance;

static void *create_reserve(void)
{
	void *reserve = mmap(NULL, RESERVE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return reserve == MAP_FAILED ? NULL : reserve;
}

void mem_insure(void (*last_resort)(void *context), void *context)
{
	insurance.last_reserve = create_reserve();
	insurance.first_reserve = create_reserve();
	insurance.last_resort = last_resort;
	insurance.context = context;
}

static bool spend(_Atomic(void *) *slot)
{
	void *reserve = atomic_exchange(slot, NULL);

	insurance.was_short = true;
	return reserve && munmap(reserve, RESERVE_SIZE) == 0;
}

bool mem_was_short(void)
{
	return insurance.was_short;
}

void mem_exhausted(void)
{
	spend(&insurance.first_reserve);
	spend(&insurance.last_reserve);
	fputs("flametap: out of memory: free some, raise the limit (ulimit -v) or use a smaller input\n", stderr);
	if (insurance.context)
		insurance.last_resort(insurance.context);
	exit(EXIT_TROUBLE);
}

void *mem_check(void *pointer)
{
	if (!pointer)
		mem_exhausted();
	return pointer;
}

void *mem_alloc(size_t size)
{
	return mem_array(1, size);
}

void *mem_array(size_t count, size_t size)
{
	void *items;

	while (!(items = calloc(count ? count : 1, size ? size : 1)) && spend(&insurance.first_reserve))
		;
	return mem_check(items);
}

void *mem_resize(void *old, size_t count, size_t size)
{
	void *items;

	while (!(items = reallocarray(old, count ? count : 1, size ? size : 1)) && spend(&insurance.first_reserve))
		;
	return mem_check(items);
}

void *mem_copy(const void *bytes, size_t size)
{
	char *copy = mem_resize(NULL, size + 1, 1);

	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

char *mem_string(const char *text)
{
	return mem_copy(text, strlen(text));
}

char *mem_vprintf(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		mem_exhausted();
	return text;
}

char *mem_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = mem_vprintf(format, args);
	va_end(args);
	return text;
}
