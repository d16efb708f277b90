/* dwarf own|libdw FILE <ADDRESSES: finds each address's function, inlined functions and line, and prints the number of
 * frames. */
#include "symbols/dwarf/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>

static size_t ask_libdw(Dwarf *dwarf, uint64_t address)
{
	Dwarf_Die unit, *innermost = NULL, *scopes = NULL;
	size_t frames = 0;

	if (!dwarf_addrdie(dwarf, address, &unit) || dwarf_getscopes(&unit, address, &innermost) <= 0)
		return 0;
	dwarf_linesrc(dwarf_getsrc_die(&unit, address), NULL, NULL);
	/* The first list goes on where an inlined function was declared, and this one where it was put. */
	for (int i = 0, count = dwarf_getscopes_die(innermost, &scopes); i < count; i++) {
		int tag = dwarf_tag(&scopes[i]);

		if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
			continue;
		dwarf_diename(&scopes[i]);
		dwarf_decl_file(&scopes[i]);
		frames++;
		if (tag == DW_TAG_subprogram)
			break;
	}
	free(innermost);
	free(scopes);
	return frames;
}

static void rest(void *context, struct elf_file *elf)
{
}

int main(int argc, char **argv)
{
	int fd = argc > 2 ? open(argv[2], O_RDONLY | O_CLOEXEC) : -1;
	bool is_own = fd >= 0 && strcmp(argv[1], "own") == 0;
	struct debug_info *own =
		is_own ? debug_info_create(elf_file_borrow(fd), NULL, (struct split_files){ .rest = rest }) : NULL;
	Dwarf *dwarf = is_own ? NULL : dwarf_begin(fd, DWARF_C_READ);
	struct source_frame_vec found = { 0 };
	size_t frames = 0;

	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		uint64_t address = strtoull(line, NULL, 16);

		if (own)
			debug_info_find(own, (struct debug_query){ address, true }, &found);
		frames += own ? found.len : ask_libdw(dwarf, address);
	}
	printf("%zu\n", frames);
	return !frames;
}
