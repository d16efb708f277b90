/* Turns addresses into named frames of a profile. It caches by file, and serves any number of profiles, from one
 * thread. It never fails: what it cannot name becomes an address frame, with at most one warning for each file. */
#pragma once

#include "process/file.h"
#include "profile/profile.h"

#include <stdatomic.h>

struct symbol_options {
	struct string_vec debug_dirs;
	bool debuginfod, no_inline, lines, signatures, no_demangle;
	bool addresses; /* frames get them, which splits the samples of a function */
	/* If not NULL and true, nothing more is read: addresses stand in for the names that are not yet loaded. */
	const atomic_bool *hurry;
};

/* Between the options and the bits of enum naming. */
uint32_t symbol_options_naming(const struct symbol_options *options);
struct symbol_options symbol_options_with(struct symbol_options options, uint32_t naming);

struct symbolizer;

/* `options` must outlive it. Creating one reads nothing. */
NEVER_NULL struct symbolizer *symbolizer_create(const struct symbol_options *options);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* These append to `frames` the numbers of one or more frames, outermost first. The caller has already subtracted 1
 * from a return address. `offset` is an offset in the file; `time` is on the monotonic clock. */
void symbolizer_user(struct symbolizer *symbolizer, struct file *file, uint64_t offset, struct profile *profile,
		     struct u32_vec *frames);
void symbolizer_kernel(struct symbolizer *symbolizer, uint64_t address, uint64_t time, struct profile *profile,
		       struct u32_vec *frames);

/* Kernel code, such as a BPF program, that appeared or vanished at `time`: perf's ksymbol record. */
void symbolizer_kernel_change(struct symbolizer *symbolizer, uint64_t address, uint32_t size, const char *name,
			      bool added, uint64_t time);

/* Calls `visit` for each function in the file's symbols, aliases included, with its name as frames show it, its raw
 * name, and the file offset of its first instruction. Pieces such as .cold, which are not entered by a call, and
 * indirect functions' resolvers are left out. */
typedef void function_visitor(void *context, const char *name, const char *raw_name, uint64_t offset);
void symbolizer_each_function(struct symbolizer *symbolizer, struct file *file, function_visitor *visit, void *context);

/* Lets go of files that nobody else holds, and of the least recently used data past the memory limit. */
void symbolizer_trim(struct symbolizer *symbolizer);
/* The same with a limit in bytes, at the time `now`. What was costly to read stays for a while, even past the limit. */
void symbolizer_trim_to(struct symbolizer *symbolizer, size_t limit, uint64_t now);
/* Roughly the bytes that are held for files. */
size_t symbolizer_memory(const struct symbolizer *symbolizer);
/* Prints the modules of `profile` that lack symbols, by their share of its samples, and how to get them. */
void symbolizer_print_advice(const struct symbolizer *symbolizer, const struct profile *profile);
