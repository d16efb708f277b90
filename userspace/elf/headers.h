/* Fills in the headers of an elf_file, for elf_file.c alone.
 *
 * The loader ignores sections, so a program runs whatever is wrong with them. libelf refuses some such files, and
 * allocates for any count of sections that one claims. So each table is read here by itself. */
#pragma once

#include "elf/elf_file.h"

/* The file's header and its segments. False if it is not little-endian ELF. */
MUST_USE bool headers_read_segments(struct elf_file *elf);
void headers_read_sections(struct elf_file *elf);
void headers_read_build_id(struct elf_file *elf);
