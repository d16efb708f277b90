/* huge_text fixed|mremap|other SECONDS: moves its own text into anonymous memory, as programs do to get huge pages, and
 * works there. With `other`, it puts different code in the place of ./a.so instead. */
#include "tests/workloads/burn.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
	PAGE = 4096,
	CODE = PROT_READ | PROT_EXEC,
	DATA = PROT_READ | PROT_WRITE,
	ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS
};

static char *text;
static size_t size;

static int find_text(struct dl_phdr_info *program, size_t unused, void *context)
{
	for (const ElfW(Phdr) *segment = program->dlpi_phdr; !size; segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		text = (char *)program->dlpi_addr + segment->p_vaddr / PAGE * PAGE;
		size = (segment->p_vaddr % PAGE + segment->p_memsz + PAGE - 1) / PAGE * PAGE;
	}
	return 1;
}

struct tools {
	__typeof__(mmap) *map;
	__typeof__(memcpy) *copy;
	__typeof__(mprotect) *protect;
};

/* It runs in the copy, while the text is away. */
FRAME static void refill(const struct tools *tools, char *to, const char *from, size_t length)
{
	tools->map(to, length, DATA, ANONYMOUS | MAP_FIXED, -1, 0);
	tools->copy(to, from, length);
	tools->protect(to, length, CODE);
	KEEP_FRAME();
}

FRAME static void leaf(double seconds)
{
	burn(seconds);
}

FRAME static void caller(double seconds)
{
	leaf(seconds);
	KEEP_FRAME();
}

static void run_other_code(double seconds)
{
	static const unsigned char body[] = { 0x55, 0x48, 0x89, 0xe5, 0xb9, 0,	  0,   2,
					      0,    0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };
	char *code = dlsym(dlopen("./a.so", RTLD_NOW), "in_a");

	(void)mmap(code - (uintptr_t)code % PAGE, PAGE, CODE | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(code, body, sizeof(body));
	while (thread_cpu_seconds() < seconds)
		((void (*)(void))code)();
	_Exit(0);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (strcmp(argv[1], "other") == 0)
		run_other_code(strtod(argv[2], NULL));
	dl_iterate_phdr(find_text, NULL);
	char *copy = memcpy(mmap(NULL, size, DATA, ANONYMOUS, -1, 0), text, size);
	madvise(copy, size, MADV_HUGEPAGE);
	mprotect(copy, size, CODE);
	if (strcmp(argv[1], "mremap") == 0)
		mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text);
	else
		((__typeof__(refill) *)(copy + ((char *)refill - text)))(&(struct tools){ mmap, memcpy, mprotect },
									 text, copy, size);
	caller(strtod(argv[2], NULL));
	return 0;
}
