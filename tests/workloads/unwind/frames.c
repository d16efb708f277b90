/* frames SECONDS SHAPE [ARGUMENT]: burns under one of the kinds of frame that make unwinding hard. */
#include "tests/workloads/burn.h"

#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define FOR_THE_TIME for (double end = thread_cpu_seconds() + seconds; thread_cpu_seconds() < end;)

/* GENERATED is as a JIT compiler would write: it makes a frame, sets the frame pointer by the given instruction, calls
 * its argument and returns. */
#ifdef __aarch64__
#define SAVED_REGISTERS "x19", "x20", "x21"
#define GENERATED(set)                                                                                                 \
	(const uint32_t[])                                                                                             \
	{                                                                                                              \
		0xa9be7bfd, set, 0xd63f0000, 0xa8c27bfd, 0xd65f03c0                                                    \
	}
#define TO_FRAME 0x910003fd
#define TO_ZERO 0xd280001d
#else
#define SAVED_REGISTERS "rbx", "r12", "r13"
#define GENERATED(set)                                                                                                 \
	(const uint8_t[])                                                                                              \
	{                                                                                                              \
		0x55, 0x48, (set) >> 8, (set)&0xff, 0xff, 0xd7, 0x5d, 0xc3                                             \
	}
#define TO_FRAME 0x89e5
#define TO_ZERO 0x31ed
#endif

static double seconds;
static const char *argument;

/* In bare.S, with no unwind information. */
void bare(void (*callee)(void));
void bare_fault(void);

FRAME static void leaf(void)
{
	burn(seconds);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME static void descend(long depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		leaf();
	KEEP_FRAME();
}

FRAME static void recursion(void)
{
	descend(strtol(argument, NULL, 10));
	KEEP_FRAME();
}

FRAME static void big_frame(void)
{
	char bytes[256 << 10];

	ESCAPE(bytes);
	leaf();
	KEEP_FRAME();
}

FRAME static void with_alloca(void)
{
	ESCAPE(alloca(1000 + (size_t)getpid() % 16));
	leaf();
	KEEP_FRAME();
}

/* Alignment together with alloca makes GCC keep the CFA in a stack slot. */
FRAME static void realigned(void)
{
	_Alignas(256) char bytes[256];

	ESCAPE(bytes);
	ESCAPE(alloca(1000 + (size_t)getpid() % 16));
	with_alloca();
	KEEP_FRAME();
}

/* Next to all of its time is in its prologue and epilogue. */
FRAME static void brief(size_t size)
{
	_Alignas(64) char bytes[64];

	ESCAPE(bytes);
	ESCAPE(alloca(size));
	__asm__ volatile("" : : : SAVED_REGISTERS);
}

FRAME static void prologues(void)
{
	ESCAPE(alloca(16 + (size_t)getpid() % 16));
	FOR_THE_TIME
	for (size_t i = 0; i < 50000; i++)
		brief(i % 64 + 1);
}

FRAME static void handler(int number)
{
	leaf();
	_exit(0);
}

/* The signal interrupts the first instruction of bare_fault, where subtracting 1 would name another function. */
FRAME static void in_signal(void)
{
	static char other_stack[1 << 16];
	struct sigaction action = { .sa_handler = handler, .sa_flags = *argument ? SA_ONSTACK : 0 };

	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	sigaction(SIGILL, &action, NULL);
	bare_fault();
	KEEP_FRAME();
}

FRAME static void ignore(int number)
{
}

FRAME static void many_signals(void)
{
	signal(SIGUSR1, ignore);
	FOR_THE_TIME
	for (int i = 0; i < 100; i++)
		raise(SIGUSR1);
}

FRAME static int compare(const void *a, const void *b)
{
	leaf();
	KEEP_FRAME();
	return 0;
}

FRAME static void sorting(void)
{
	int two[2] = { 0 };

	qsort(two, 2, sizeof(*two), compare);
}

FRAME static void clock_loop(void)
{
	struct timespec now;

	FOR_THE_TIME
	for (int i = 0; i < 5000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* With LD_BIND_NOT set, each call goes through the PLT and the lazy-binding trampoline. */
FRAME static void library_calls(void)
{
	FOR_THE_TIME
	for (int i = 0; i < 5000; i++)
		sched_getcpu();
}

FRAME static void page_faults(void)
{
	const size_t size = 1 << 20;

	FOR_THE_TIME
	{
		volatile char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (size_t at = 0; at < size; at += 4096)
			pages[at] = 1;
		munmap((void *)pages, size);
	}
}

FRAME static void assembly(void)
{
	bare(leaf);
	KEEP_FRAME();
}

/* With an argument, it clears the frame pointer. */
FRAME static void generated(void)
{
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, *argument ? GENERATED(TO_ZERO) : GENERATED(TO_FRAME), sizeof(GENERATED(0)));
	mprotect(code, 4096, PROT_READ | PROT_EXEC);
	((void (*)(void (*)(void)))code)(leaf);
	KEEP_FRAME();
}

FRAME static void *thread_main(void *unused)
{
	leaf();
	KEEP_FRAME();
	return NULL;
}

FRAME static void in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_join(thread, NULL);
}

FRAME static void in_context(void)
{
	static char stack[1 << 16];
	ucontext_t outer, inner;

	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inner.uc_link = &outer;
	/* So large a block is mapped anew, a little below the thread's control block. */
	if (*argument)
		inner.uc_stack.ss_sp = malloc(4 << 20);
	makecontext(&inner, leaf, 0);
	swapcontext(&outer, &inner);
}

#ifndef STATIC
FRAME static void late_library(void)
{
	burn(seconds / 4);
	void *library = dlopen(argument, RTLD_NOW);

	if (!library)
		exit(1);
	((void (*)(void (*)(void)))dlsym(library, "in_library"))(leaf);
	KEEP_FRAME();
}
#endif

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
#define SHAPE(name) { #name, name }
		SHAPE(leaf),	     SHAPE(recursion), SHAPE(big_frame),    SHAPE(realigned),  SHAPE(prologues),
		SHAPE(in_signal),    SHAPE(sorting),   SHAPE(many_signals), SHAPE(clock_loop), SHAPE(library_calls),
		SHAPE(page_faults),  SHAPE(assembly),  SHAPE(generated),    SHAPE(in_thread),  SHAPE(in_context),
#ifndef STATIC
		SHAPE(late_library),
#endif
	};

	for (size_t i = 0; argc > 2 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (strcmp(argv[2], shapes[i].name) == 0) {
			seconds = strtod(argv[1], NULL);
			argument = argc > 3 ? argv[3] : "";
			shapes[i].run();
			return 0;
		}
	}
	fputs("usage: frames SECONDS SHAPE [ARGUMENT]\n", stderr);
	return 2;
}
