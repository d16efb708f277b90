/* swapper WAY SECONDS TURN: runs ./a.so for TURN seconds and ./b.so for three times that, in turns, at one address and
 * from one caller. WAY is dlopen, fixed, mprotect or mremap. With a fourth argument, they have callers of their own. */
#include "tests/workloads/burn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 8192, CODE = PROT_READ | PROT_EXEC };

typedef void function(void);

static char *place;
static long offset;

static function *load(const char *way, const char *path, const char *name)
{
	static void *library;
	int fd = open(path, O_RDONLY);

	if (strcmp(way, "fixed") == 0) {
		(void)mmap(place, SIZE, CODE, MAP_PRIVATE | MAP_FIXED, fd, 0);
	} else if (strcmp(way, "mprotect") == 0) {
		mprotect(place, SIZE, PROT_READ);
		(void)mmap(place, SIZE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0);
		mprotect(place, SIZE, CODE);
	} else if (strcmp(way, "mremap") == 0) {
		mremap(mmap(NULL, SIZE, CODE, MAP_PRIVATE, fd, 0), SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, place);
	} else {
		if (library)
			dlclose(library);
		library = dlopen(path, RTLD_NOW);
	}
	close(fd);
	return (function *)(library ? dlsym(library, name) : place + offset);
}

BURN_INLINE void repeat(function *code, double seconds)
{
	for (double end = thread_cpu_seconds() + seconds; thread_cpu_seconds() < end;)
		code();
}

FRAME static void for_a(function *code, double seconds)
{
	repeat(code, seconds);
}

FRAME static void for_b(function *code, double seconds)
{
	repeat(code, seconds);
}

int main(int argc, char **argv)
{
	void *library = dlopen("./a.so", RTLD_NOW);
	Dl_info found;

	if (argc < 4 || !library || !dladdr(dlsym(library, "in_a"), &found))
		return 2;
	offset = (char *)found.dli_saddr - (char *)found.dli_fbase;
	dlclose(library);
	place = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	double turn = strtod(argv[3], NULL), end = thread_cpu_seconds() + strtod(argv[2], NULL);
	for (volatile int i = 0; i % 2 || thread_cpu_seconds() < end; i++) {
		function *code = load(argv[1], i % 2 ? "./b.so" : "./a.so", i % 2 ? "in_b" : "in_a");

		(i % 2 && argc > 4 ? for_b : for_a)(code, i % 2 ? 3 * turn : turn);
	}
	return 0;
}
