/* The files that a recording's processes had mapped, as they can be found here. Another build is never used. */
#pragma once

#include "formats/perf_data/file.h"
#include "symbols/symbolizer.h"

/* What a record says of a mapping's content. It has no padding, since it is a key. */
struct binary_name {
	uint64_t inode, generation; /* 0 if it has a build ID instead, or neither */
	string_id path;
	uint32_t pid; /* for anonymous code, which only its own process can name; otherwise 0 */
	struct perf_build_id build_id;
	uint8_t zeros[3];
};

struct binary {
	bool was_sought, is_anonymous;
	bool is_by_inode; /* it had no build ID to prove it by */
	string_id build_id;
	struct file *file; /* NULL if it was not found */
};

/* The owner sets the first three fields. */
struct binaries {
	struct reading *reading;
	const struct perf_file *recording;
	const struct symbol_options *options;
	struct table all; /* struct binary_name -> struct binary */
	struct debug_places *places;
};

/* Returns its number. */
uint32_t binaries_add(struct binaries *binaries, const struct binary_name *name);
/* It looks for the file the first time. The pointer is valid until the next binaries_add(). */
const struct binary *binaries_get(struct binaries *binaries, uint32_t number);
/* Says which were not found, and which were taken without a build ID. */
void binaries_report(const struct binaries *binaries);
void binaries_deinit(struct binaries *binaries);

/* True if the recording names this machine, and with `is_same_kernel` its running kernel's release too. */
bool binaries_are_local(const struct binaries *binaries, bool is_same_kernel);
/* Of a file that perf's cache may have for a build ID, or "". The caller frees it. */
char *binaries_cached_path(const struct perf_build_id *id, const char *name);
/* perf pads a short ID with zeros. */
bool binaries_id_matches(const struct perf_build_id *id, const char *hex);
