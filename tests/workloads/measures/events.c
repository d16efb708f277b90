/* events: takes 3,000 page faults in touch_pages, and sleeps 50 times in take_naps. */
#include "tests/workloads/burn.h"

#include <sys/mman.h>
#include <unistd.h>

#define PAGES 3000UL
#define PAGE 4096UL

FRAME static void touch_pages(volatile char *memory)
{
	for (size_t page = 0; page < PAGES; page++)
		memory[page * PAGE] = 1;
}

FRAME static void take_naps(void)
{
	for (int i = 0; i < 50; i++)
		usleep(2000);
	KEEP_FRAME();
}

int main(void)
{
	char *memory = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	madvise(memory, PAGES * PAGE, MADV_NOHUGEPAGE);
	touch_pages(memory);
	take_naps();
	return 0;
}
