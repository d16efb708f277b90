/* Each runtime's search of an ELF file. The seeds are tiny libraries that export what Ruby and PHP do. */
#include "elf/elf_file.h"
#include "runtimes/runtime.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	AUTO(elf_file) elf = elf_file_adopt(dup(fd), "/usr/lib/input.so");
	each_runtime (runtime, recognise)
		free(elf && elf_file_is_wide(elf) ? runtime->recognise(elf) : NULL);
	return 0;
}
