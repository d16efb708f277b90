/* A minimal ELF file in memory, with code and one more section, for the tests and fuzzers of unwind tables. */
#pragma once

#include "elf/elf_file.h"
#include "unwind/table.h"

#include <elf.h>
#include <sys/mman.h>

/* File offsets. Addresses are MADE_BASE higher. */
#define MADE_BASE 0x400000
#define MADE_CODE 0x400
#define MADE_CODE_SIZE 0x400
#define MADE_DATA (MADE_CODE + MADE_CODE_SIZE)

struct made_headers {
	Elf64_Ehdr file;
	Elf64_Phdr segments[2];
	Elf64_Shdr sections[4];
	char names[64];
};

static inline int made_file(const void *bytes, size_t size)
{
	int fd = memfd_create("made", MFD_CLOEXEC);

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	return fd;
}

/* The code is padded with traps. */
static inline int made_elf(const void *code, size_t code_size, const char *section, const void *data, size_t size)
{
	struct made_headers headers = {
		.file = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			  ET_EXEC,
			  EM_X86_64,
			  EV_CURRENT,
			  0,
			  offsetof(struct made_headers, segments),
			  offsetof(struct made_headers, sections),
			  0,
			  sizeof(Elf64_Ehdr),
			  sizeof(Elf64_Phdr),
			  2,
			  sizeof(Elf64_Shdr),
			  4,
			  3 },
		.segments = { { PT_LOAD, PF_R | PF_X, MADE_CODE, MADE_BASE + MADE_CODE, 0, MADE_CODE_SIZE,
				MADE_CODE_SIZE },
			      { PT_LOAD, PF_R | PF_W, MADE_DATA, MADE_BASE + MADE_DATA, 0, size, size } },
		.sections = { { 0 },
			      { 1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, MADE_BASE + MADE_CODE, MADE_CODE,
				MADE_CODE_SIZE },
			      { 7, SHT_PROGBITS, SHF_ALLOC, MADE_BASE + MADE_DATA, MADE_DATA, size },
			      { 0, SHT_STRTAB, 0, 0, offsetof(struct made_headers, names), sizeof(headers.names) } },
		.names = "\0.text",
	};
	AUTO_FREE uint8_t *bytes = mem_alloc(MADE_DATA + size);

	memcpy(headers.names + 7, section, strlen(section) + 1);
	memcpy(bytes, &headers, sizeof(headers));
	memset(bytes + MADE_CODE, 0xcc, MADE_CODE_SIZE);
	memcpy(bytes + MADE_CODE, code, code_size < MADE_CODE_SIZE ? code_size : MADE_CODE_SIZE);
	memcpy(bytes + MADE_DATA, data, size);
	return made_file(bytes, MADE_DATA + size);
}

/* Builds the table of `fd`, and aborts unless it is all that table.h promises. */
static inline void made_check_table(int fd)
{
	AUTO(elf_file) elf = elf_file_borrow(fd);
	struct unwind_table table;

	error_destroy(unwind_table_build(elf, NULL, NULL, &table));
	if (!table.rows.len)
		return;
	if (table.rows.items[0].start || vec_last(&table.rows).rule || table.rules.items[0].kind != RULE_UNTRACED)
		abort();
	for (size_t i = 0; i < table.rows.len; i++)
		if (table.rows.items[i].rule >= table.rules.len ||
		    (i && table.rows.items[i].start <= table.rows.items[i - 1].start))
			abort();
	vec_each (rule, &table.rules)
		if (rule->kind == RULE_SP && (rule->cfa_offset < 8 || rule->flags))
			abort();
	unwind_table_deinit(&table);
}
