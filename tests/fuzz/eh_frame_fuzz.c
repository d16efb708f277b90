/* Any bytes as a whole ELF file if they begin like one, else as .eh_frame, as .debug_frame and as code. */
#include "tests/unit/made_elf.h"
#include "unwind/functions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(int fd)
{
	AUTO(elf_file) elf = elf_file_borrow(fd);
	AUTO_VEC struct function_ranges ranges = elf ? function_ranges_read(elf) : (struct function_ranges){ 0 };

	vec_each (range, &ranges)
		if (function_ranges_find(&ranges, range->start) != range ||
		    function_ranges_find(&ranges, range->start + range->size - 1) != range)
			abort();
	made_check_table(fd);
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0) {
		check(made_file(data, size));
	} else {
		struct unwind_table excerpt;

		unwind_table_trace((struct byte_vec){ (char *)data, size }, 0, &excerpt);
		unwind_table_deinit(&excerpt);
		check(made_elf(data, size, ".eh_frame", data, size));
		check(made_elf("", 0, ".debug_frame", data, size));
	}
	return 0;
}
