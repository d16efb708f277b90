/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the walk over CPython's frames keeps in maps. */
#pragma once

#include "bpf/abi/shared.h"

#define PYTHON_MOST_PROCESSES 16384
#define PYTHON_REMEMBERED_THREADS 8192
/* Offsets into a buffer are taken modulo this, and a word is read there. */
#define PYTHON_BUFFER 128
#define PYTHON_BATCH 2048

struct python_thread {
	__u64 state; /* its PyThreadState when last seen; checked at each use */
	__u64 list, rest_until; /* of the last search */
};

enum python_stage { PYTHON_BEGUN, PYTHON_SEARCHING, PYTHON_FOUND };

struct python_walk {
	struct python_process process;
	__u64 thread_id, salt;
	__u64 next_interpreter, next_state; /* of the search */
	__u64 frame, cframe; /* the next ones */
	__u64 anchor; /* one that is still to be placed, at `native` or above */
	__u64 code, key; /* the last ones, which a recursion repeats */
	__u64 file, file_hash; /* the same for a 3.11 path, which most calls repeat */
	__u32 stage, memory, searched, native, skipped, is_cut, broken, ring_was_full;
	__u64 last_frame, batch_start, batch_size; /* frames that start within this size are in `batch` */
	__u8 batch[PYTHON_BATCH + PYTHON_BUFFER];
	struct python_record record;
};
