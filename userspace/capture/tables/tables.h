/* The unwind tables of the files that samples have needed. Each is built once, on a thread of its own, shared by all
 * processes, and evicted when its file is no longer mapped or memory is short. The draining thread owns this. */
#pragma once

#include "capture/mirror.h"

#include <stddef.h>

struct symbol_options;
struct tables;

/* `mirror` is NULL if BPF walks no tables. `done_fd` is signalled when a table is built. */
MUST_USE struct error *tables_create(const struct mirror *mirror, const struct symbol_options *symbols,
				     size_t memory_limit, int done_fd, struct tables **tables);
void tables_destroy(struct tables *tables);

/* False if the file's table is not built yet, which this call then sets going. */
bool tables_load(struct tables *tables, struct file *file);
/* Sets the rule for an offset. False if that is not worked out yet, which this call then sets going. */
bool tables_find_rule(struct tables *tables, struct file *file, uint64_t offset, struct unwind_rule *rule);
bool tables_is_building(const struct tables *tables, const struct file *file);
/* Keeps the builder off the CPU of the draining thread, whose priority would starve it there, or lets it back. */
void tables_hurry(struct tables *tables, bool is_hurried);
/* Where BPF finds the file's table, or that it is not loaded. */
struct table_place tables_place(const struct tables *tables, const struct file *file);
/* Takes in the tables that have been built. True if there were any. */
bool tables_update(struct tables *tables);
/* Changes whenever tables_place() may give another answer. */
uint64_t tables_version(const struct tables *tables);
void tables_evict(struct tables *tables, uint64_t now);
