/* The headers of an untrusted ELF file, and a way to read the rest of it later.
 *
 * Nothing is mapped, so a file that shrinks cannot raise SIGBUS, and each read is checked against the size and the time
 * of change that the headers had. The descriptor may be closed at any time: the next read opens the file again. */
#pragma once

#include "base/interner.h"
#include "base/memory.h"
#include "process/file.h"

#include <gelf.h>
#include <sys/stat.h>

#define BUILD_ID_MAX 64

struct elf_section {
	const char *name;
	GElf_Shdr header;
};

struct build_id {
	char hex[2 * BUILD_ID_MAX + 1]; /* "" if there is none */
};

struct elf_file {
	struct file *file;
	bool owns_file;
	int fd; /* -1 while it rests */
	struct stat status;
	GElf_Ehdr header;
	struct VEC(GElf_Phdr) segments;
	struct VEC(struct elf_section) sections;
	struct interner names;
	struct build_id build_id;
	const char *damage; /* the first fault that any reader met, as a constant string, or NULL */
	bool missed; /* a read failed for want of a descriptor, and may succeed later */
};

/* NULL, with errno, if it cannot be opened; ENOEXEC if it is not ELF. `file` must outlive it. */
struct elf_file *elf_file_open(struct file *file);
/* The same for a descriptor, which it closes, or -1. The content stays within reach even if `path` is removed. */
struct elf_file *elf_file_adopt(int fd, const char *path);
void elf_file_destroy(struct elf_file *elf);
DEFINE_AUTO(elf_file)

/* Closes the descriptor. NULL-safe. */
void elf_file_rest(struct elf_file *elf);
/* The descriptor, which it still owns, or -1. */
int elf_file_descriptor(struct elf_file *elf);
MUST_USE bool elf_file_read(struct elf_file *elf, uint64_t offset, void *buffer, size_t size);
/* For those who read from the descriptor themselves: false if the file has changed meanwhile. */
MUST_USE bool elf_file_verify(struct elf_file *elf);
/* Records a fault and returns false. */
bool elf_file_fault(struct elf_file *elf, const char *damage);

/* A section that has bytes in the file, or NULL. */
const struct elf_section *elf_file_section(const struct elf_file *elf, const char *name);
/* .debug_NAME or .zdebug_NAME. */
const struct elf_section *elf_file_debug_section(const struct elf_file *elf, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *elf, uint32_t type);
/* Between offsets in the file and the addresses that its symbols use. */
bool elf_file_address(const struct elf_file *elf, uint64_t offset, uint64_t *address);
bool elf_file_offset(const struct elf_file *elf, uint64_t address, uint64_t *offset);

struct build_id build_id_from_bytes(const uint8_t *bytes, size_t size);
