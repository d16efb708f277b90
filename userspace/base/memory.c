#include "base/memory.h"

#include <stdio.h>
#include <string.h>

void mem_exhausted(void)
{
	fputs("flametap: out of memory: free some, raise the limit (ulimit -v) or use a smaller input\n", stderr);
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
	return mem_check(calloc(count ? count : 1, size ? size : 1));
}

void *mem_resize(void *old, size_t count, size_t size)
{
	return mem_check(reallocarray(old, count ? count : 1, size ? size : 1));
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
