/* The kernel's BTF. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

struct btf;

/* Reads its strings, and its types unless that is NULL. Both vectors are empty at first. */
MUST_USE struct error *kernel_types_read(struct byte_vec *strings, struct byte_vec *types);
/* Writes to `fd` a BTF file of only those types that `own` has too, and what they contain. libbpf looks through all
 * the types that it is given for each one that it relocates, which with all the kernel's takes a third of a start. */
MUST_USE struct error *kernel_types_excerpt(const struct btf *own, int fd);
