/* One reading of /proc/kallsyms.
 *
 * The kernel takes about 50 ms to print the whole list. Its own symbols come first and in order, so reading stops as
 * soon as it has passed the address that is wanted, and goes on from there the next time. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

struct kallsyms;

/* It opens `path` at the first look-up. */
NEVER_NULL struct kallsyms *kallsyms_create(const char *path);
void kallsyms_destroy(struct kallsyms *kallsyms);
DEFINE_AUTO(kallsyms)

/* The raw name of the function of the kernel proper at `address`, or NULL. It is valid until the next call. Without
 * `may_read`, it looks only at what has been read. */
const char *kallsyms_find(struct kallsyms *kallsyms, uint64_t address, bool may_read);
/* Where the kernel's code starts, once the first look-up has read that far. */
uint64_t kallsyms_base(const struct kallsyms *kallsyms);
/* Why there will be no names, with the remedy, or NULL. */
const char *kallsyms_problem(const struct kallsyms *kallsyms);

/* Visits the symbols that have an owner: a module, "bpf" or the like. They come in no order. The first call goes on
 * with the reading; later ones read the list afresh. */
typedef void kallsyms_visitor(void *context, uint64_t address, bool is_code, const char *name, const char *owner);
void kallsyms_each_loaded(struct kallsyms *kallsyms, kallsyms_visitor *visit, void *context);
