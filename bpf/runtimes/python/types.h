/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and the host share about CPython. The walk itself is in walk.h. */
#pragma once

/* In bytes, named after the struct that they point into. From 3.13 on, _Py_DebugOffsets states all of these. */
struct python_offsets {
	__u32 runtime_interpreters;
	__u32 interpreter_next, interpreter_threads, interpreter_modules;
	__u32 interpreter_gil; /* before 3.12 it is in the runtime; from then on this is a pointer to it */
	__u32 interpreter_gc; /* in 3.8 it is in the runtime */
	__u32 gc_collecting, gc_frame; /* only 3.15 says which frame set it off */
	__u32 thread_next, thread_id;
	__u32 thread_frame; /* in 3.11 and 3.12 it leads to a _PyCFrame, which leads to the frame */
	__u32 frame_previous, frame_code, frame_instruction;
	__u32 frame_entry; /* a byte: `is_entry` in 3.11, then `owner` */
	__u32 code_file, code_name, code_lines, code_first_line, code_instructions;
	__u32 frame_copy, code_copies; /* free-threaded builds give threads copies of the bytecode; else 0 */
	__u32 bytes_size, bytes_data;
	__u32 string_state, string_length, string_ascii;
};

struct python_layout {
	struct python_offsets at;
	__u32 minor; /* 11 for 3.11 */
	__u32 is_free_threaded;
	__u32 frame_skipped; /* before 3.11 a frame is an object, and its offsets count from after this header */
	__u32 frame_size; /* as much as every frame has */
	__u32 gc_count; /* of the youngest generation */
	__u32 gil_holder, gil_size;
	__u32 interpreter_stopper; /* in a free-threaded build, the thread that has stopped the others */
	__u32 cframe_current, cframe_previous;
	__u32 entry_mark; /* frame_entry is at least this in the first frame of a call of the eval loop */
	__u32 string_wide_gap; /* from string_ascii to the text of any other string */
	__u32 string_kind_shift; /* the bit of string_state where kind (3 bits), compact and ascii begin */
};

/* BPF reads this much of a frame, which must hold its fields. */
#define PYTHON_FRAME_BYTES 88
/* The part of a code object that ends with code_lines. It never changes, and holds the first line, the pointers to the
 * names and, from 3.12 on, a serial number. */
#define PYTHON_IDENTITY_BYTES 88

static inline __u32 python_identity_offset(const struct python_layout *layout)
{
	return layout->at.code_lines + 8 - PYTHON_IDENTITY_BYTES;
}

struct python_process {
	__u64 runtime; /* the address of _PyRuntime */
	struct python_layout layout;
};

/* A code object and what it points to, copied when BPF first meets it: it may not outlive the sample by a microsecond.
 */
struct python_snapshot {
	struct code_record record;
	__u64 address;
	struct memory_piece identity_piece, name_piece, file_piece, lines_piece;
	__u8 identity[PYTHON_IDENTITY_BYTES];
	__u8 name[256], file[512];
	__u8 lines[2048]; /* sent only when lines are wanted */
};

/* Offsets into a buffer are taken modulo this, and a word is read there. */
#define PYTHON_BUFFER 128
#define PYTHON_BATCH 2048

/* The words of a thread's memory: its PyThreadState when last seen, and the last search's list and time of rest. */
enum { PYTHON_STATE, PYTHON_LIST, PYTHON_REST_UNTIL };

enum python_stage { PYTHON_BEGUN, PYTHON_SEARCHING, PYTHON_FOUND };

struct python_walk {
	__u64 interpreter, next_interpreter, next_state; /* of the search */
	__u64 state; /* this thread's, until it has been asked what it is busy with */
	__u64 own_state, collecting_frame;
	__u64 frame, cframe; /* the next ones */
	__u64 code, key; /* the last ones, which a recursion repeats */
	__u64 file, file_hash; /* the same for a path before 3.12, which most calls repeat */
	__u32 stage, searched, skipped, is_cut, first_frame, ends_run, awaits_gil;
	__u64 last_frame, batch_start, batch_size; /* frames that start within this size are in `batch` */
	__u8 batch[PYTHON_BATCH + PYTHON_BUFFER];
	struct python_snapshot snapshot;
};
