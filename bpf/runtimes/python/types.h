/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and the host share about CPython. The walk itself is in python.h. */
#pragma once

#include <linux/types.h>

/* In bytes, named after the struct that they point into. From 3.13 on, _Py_DebugOffsets states all of these. */
struct python_offsets {
	__u32 runtime_interpreters;
	__u32 interpreter_next, interpreter_threads;
	__u32 thread_next, thread_id;
	__u32 thread_frame; /* before 3.13 it leads to a _PyCFrame, which leads to the frame */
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
	__u32 cframe_current, cframe_previous;
	__u32 entry_mark; /* frame_entry is at least this in the first frame of a call of the eval loop */
	__u32 string_wide_gap; /* from string_ascii to the text of any other string */
	__u32 string_kind_shift; /* the bit of string_state where kind (3 bits), compact and ascii begin */
};

/* BPF reads this much of a frame, which must hold its fields. */
#define PYTHON_FRAME_BYTES 88
/* The part of a code object that ends with code_lines. It never changes, and holds the first line, the pointers to the
 * names and, from 3.12 on, a serial number. */
#define PYTHON_IDENTITY_BYTES 80

static inline __u32 python_identity_offset(const struct python_layout *layout)
{
	return layout->at.code_lines + 8 - PYTHON_IDENTITY_BYTES;
}

/* A process's interpreter. One with `pid` 0 serves the forks of all with that `layout`, from their first instruction.
 */
struct python_process_key {
	__u64 layout; /* mm->start_stack, which a fork keeps and an exec moves */
	__u64 pid;
};

struct python_process {
	__u64 runtime; /* the address of _PyRuntime */
	struct python_layout layout;
	__u64 pid;
};

/* A thread's Python stack is a list of words, leaf first.
 *
 * A frame's word is a key in bits 16 to 62, and an instruction's number in the rest. Code objects are freed and their
 * addresses reused, so the key is a hash of the object's address and identity.
 * An anchor ends the frames that one call of the eval loop is running. Each call links a struct on the C stack into
 * the chain, so the native frame that holds this address is the loop, whichever piece of it is running and whatever
 * its name. The anchor has the number of that frame if the native walk has reached it, and else the address. */
#define PYTHON_ANCHOR (1ULL << 63)
#define PYTHON_ANCHOR_PLACED (1ULL << 62)
#define PYTHON_NO_INSTRUCTION 0xffffULL
#define PYTHON_KEY_MASK (~PYTHON_ANCHOR & ~PYTHON_NO_INSTRUCTION)
/* A last word may say that the chain could not be followed to its end. */
#define PYTHON_WORD_BROKEN 1ULL
#define PYTHON_WORD_TOO_DEEP 2ULL

/* A piece of the target's memory. */
struct python_piece {
	__u64 address;
	__u32 size, unused;
};

/* A code object and what it points to, copied when BPF first meets it: it may not outlive the sample by a microsecond.
 */
struct python_snapshot {
	__u64 key, address;
	struct python_layout layout;
	struct python_piece identity_piece, name_piece, file_piece, lines_piece;
	__u8 identity[PYTHON_IDENTITY_BYTES];
	__u8 name[256], file[512];
	__u8 lines[2048]; /* sent only when lines are wanted */
};
