// Takes page faults in known functions: 300 in touch_all;touch, which is inlined twice, 200 in Pager::last, and 100 in
// unsized, whose symbol has no size. Two recordings of one run therefore have the very same samples.
#include <cstddef>
#include <sys/mman.h>

constexpr size_t PAGE = 4096;

extern "C" void unsized(char *page);
asm(".text; unsized: .cfi_startproc; nop; movb $1, (%rdi); ret; .cfi_endproc");

[[gnu::always_inline]] static inline void touch(volatile char *page)
{
	*page = 1;
}

// Its first instruction is that of touch.
extern "C" [[gnu::noipa]] void counted(char *page, int /*number*/)
{
	touch(page);
}

[[gnu::noipa]] static char *touch_all(char *page, int count)
{
	for (int i = 0; i < count; i++, page += 2 * PAGE) {
		touch(page);
		touch(page + PAGE);
	}
	return page;
}

struct Pager {
	[[gnu::noipa]] static void last(volatile char *page)
	{
		*page = 2;
	}
};

int main()
{
	char *page = static_cast<char *>(
		mmap(nullptr, 600 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	madvise(page, 600 * PAGE, MADV_NOHUGEPAGE);
	page = touch_all(touch_all(page, 100), 50);
	for (int i = 0; i < 200; i++, page += PAGE)
		Pager::last(page);
	for (int i = 0; i < 100; i++, page += PAGE)
		unsized(page);
	for (int i = 0; i < 7; i++)
		counted(page - PAGE, i);
}
