/* generator map|dump MEMORY TURNS SECONDS [LINES]: a JIT that puts `even` and `odd` at one address in turns, and runs
 * each from a caller of its own. MEMORY is private, memfd or file. A perf map begins with LINES about other code. */
#include "tests/workloads/burn.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 4096, CODE = PROT_READ | PROT_EXEC };

/* It makes a frame, and counts down from 2^17. */
static const unsigned char body[] = { 0x55, 0x48, 0x89, 0xe5, 0xb9, 0, 0, 2, 0, 0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };

static void *place_code(const char *memory)
{
	if (strcmp(memory, "private") == 0)
		return memcpy(mmap(NULL, SIZE, CODE | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), body,
			      sizeof(body));
	int fd = strcmp(memory, "memfd") == 0 ? memfd_create("code", 0) : open("code", O_RDWR | O_CREAT, 0700);
	return write(fd, body, sizeof(body)) > 0 ? mmap(NULL, SIZE, CODE, MAP_SHARED, fd, 0) : NULL;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void begin_dump(FILE *file)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };

	fwrite(header, sizeof(header), 1, file);
	fflush(file);
	(void)mmap(NULL, SIZE, CODE, MAP_PRIVATE, fileno(file), 0);
}

static void dump(FILE *file, uint64_t address, const char *name)
{
	uint64_t record[7] = {
		(sizeof(record) + strlen(name) + 1 + sizeof(body)) << 32, now(), 0, address, address, sizeof(body)
	};

	fwrite(record, sizeof(record), 1, file);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(body, sizeof(body), 1, file);
}

BURN_INLINE void repeat(void (*code)(void), double seconds)
{
	for (double end = thread_cpu_seconds() + seconds; thread_cpu_seconds() < end;)
		code();
}

FRAME static void for_even(void (*code)(void), double seconds)
{
	repeat(code, seconds);
}

FRAME static void for_odd(void (*code)(void), double seconds)
{
	repeat(code, seconds);
}

int main(int argc, char **argv)
{
	char path[64];

	if (argc < 5)
		return 2;
	int is_dump = strcmp(argv[1], "dump") == 0;
	void *code = place_code(argv[2]);
	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	FILE *file = fopen(path, "w+");
	if (is_dump)
		begin_dump(file);
	for (long i = argc > 5 ? strtol(argv[5], NULL, 10) : 0; i > 0; i--)
		fprintf(file, "%lx 7f0 other_%lx\n", 0x100000000200 + i * 0x800, i);
	for (long i = 0; i < strtol(argv[3], NULL, 10); i++) {
		if (is_dump)
			dump(file, (uint64_t)code, i % 2 ? "odd" : "even");
		else
			fprintf(file, "%p %zx %s\n", code, sizeof(body), i % 2 ? "odd" : "even");
		fflush(file);
		(i % 2 ? for_odd : for_even)(code, strtod(argv[4], NULL));
	}
	return 0;
}
