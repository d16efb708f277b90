/* Decompresses a part of an ELF file, a piece at a time. */
#pragma once

#include "elf/elf_file.h"

enum compression { COMPRESSION_ZLIB, COMPRESSION_ZSTD, COMPRESSION_XZ };

struct inflater;

NEVER_NULL struct inflater *inflater_create(enum compression compression, struct elf_file *elf, uint64_t offset,
					    uint64_t size);
void inflater_destroy(struct inflater *inflater);
DEFINE_AUTO(inflater)

/* Produces the next `size` bytes and returns how many there were: fewer at the end, and after a fault, which it
 * records in the ELF file. */
size_t inflater_read(struct inflater *inflater, uint8_t *buffer, size_t size);
