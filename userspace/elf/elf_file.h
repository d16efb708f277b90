/* The headers of an untrusted ELF file, and a way to read the rest of it later.
 *
 * Nothing is mapped, so a file that shrinks cannot raise SIGBUS, and each read is checked against the size and the time
 * of change that the headers had. The descriptor may be closed at any time: the next read opens the file again. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/pin.h"
#include "base/vec.h"

#include <elf.h>
#include <sys/stat.h>

#define BUILD_ID_MAX 64

struct elf_section {
	const char *name;
	Elf64_Shdr header;
};

struct build_id {
	char hex[2 * BUILD_ID_MAX + 1]; /* "" if there is none */
};

/* The part of a loaded segment that is in the file. A debug file has next to none. */
struct elf_load {
	uint64_t address, offset, size;
	bool executable, writable;
};

/* Gives a new descriptor, or -1 with errno: for the file itself if `beside` is NULL, else for that absolute path as the
 * file's own process sees it. */
struct elf_origin {
	int (*open)(const void *context, const char *beside);
	const void *context;
};

/* The headers of a 32-bit file are widened. */
struct elf_file {
	char *path; /* a label, which may name another file by now */
	struct elf_origin origin;
	struct pin pin; /* in place of an origin */
	bool is_borrowed;
	int fd; /* -1 while it rests */
	struct stat status;
	Elf64_Ehdr header;
	struct VEC(Elf64_Phdr) segments;
	struct VEC(struct elf_section) sections;
	struct VEC(struct elf_load) loads;
	char *names;
	size_t names_size;
	struct build_id build_id;
	const char *damage; /* the first fault that any reader met, as a constant string, or NULL */
	bool missed; /* a read failed for want of a descriptor, and may succeed later */
};

/* NULL, with errno, if it cannot be opened; ENOEXEC if it is not ELF. For a mapped file, see file_open_elf(). */
struct elf_file *elf_file_open(struct elf_origin origin, const char *path);
/* The same for a descriptor, which it closes, or -1. The content stays within reach even if `path` is removed. */
struct elf_file *elf_file_adopt(int fd, const char *path);
/* The same for a descriptor, or -1, that stays the caller's and must outlive it. */
struct elf_file *elf_file_borrow(int fd);
void elf_file_destroy(struct elf_file *elf);
DEFINE_AUTO(elf_file)
size_t elf_file_memory(const struct elf_file *elf); /* NULL-safe */

/* Closes the descriptor. NULL-safe. */
void elf_file_rest(struct elf_file *elf);
/* The descriptor, which it still owns, or -1. */
int elf_file_descriptor(struct elf_file *elf);
/* A new descriptor for the regular file at an absolute path, as the file's origin sees it; or -1. */
int elf_file_open_beside(const struct elf_file *elf, const char *path);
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
/* The first of a type, or NULL. */
const Elf64_Phdr *elf_file_segment(const struct elf_file *elf, uint32_t type);
const struct elf_load *elf_file_load_at(const struct elf_file *elf, uint64_t address);
/* The file offset of `size` bytes of code. False unless they lie in one executable segment, below 4 GB. */
bool elf_file_code_offset(const struct elf_file *elf, uint64_t address, uint64_t size, uint32_t *offset);
/* Between offsets in the file and the addresses that its symbols use. */
bool elf_file_address(const struct elf_file *elf, uint64_t offset, uint64_t *address);
bool elf_file_offset(const struct elf_file *elf, uint64_t address, uint64_t *offset);

static inline bool elf_file_is_wide(const struct elf_file *elf)
{
	return elf->header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* Some files have had them all removed, or lie about them. */
static inline bool elf_file_has_sections(const struct elf_file *elf)
{
	return elf_file_section(elf, ".text");
}

/* The build ID of a program or library, for fewer reads than it takes to open one. */
struct build_id elf_file_identify(int fd);
/* The size of a trusted file that lies in our memory with its section headers last, as the vDSO does. */
size_t elf_image_size(const void *image);
struct build_id build_id_from_bytes(const uint8_t *bytes, size_t size);
