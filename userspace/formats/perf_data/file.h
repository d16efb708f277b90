/* The container that `perf record` writes, as a file or to a pipe: what it says of the recording, and the kernel's
 * records in the order of their times. replay/ makes a profile of those. */
#pragma once

#include "formats/perf_data/order.h"

#include <sys/stat.h>

#define PERF_KERNEL_PATH "[kernel.kallsyms]"

struct perf_build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[20];
};

/* In a pipe, these are filled as the records that tell them pass. */
struct perf_file {
	struct perf_events events;
	string_id host, release, machine;
	struct table build_ids; /* from a path, as a string_id */
	struct stat status; /* of the file itself, if it is one; or zeros */
};

bool perf_file_recognizes(const struct source *source);
/* `file` starts zeroed. */
MUST_USE struct error *perf_file_read(struct reading *reading, struct perf_file *file, perf_record_handler *handle,
				      void *context);
void perf_file_deinit(struct perf_file *file);
