/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and the host share about PHP. The walk itself is in walk.h. */
#pragma once

/* In bytes, named after the struct that they point into. */
struct php_layout {
	__u16 version; /* 804 for 8.4 */
	__u16 globals_frame;
	__u16 code_count, code_instructions, code_file, code_lines;
	__u16 generator_frame, generator_parent;
};

struct php_process {
	__u64 globals; /* the address of executor_globals */
	__u64 text, text_size;
	__u64 loop_body; /* an address in execute_ex at which its frame is whole, or 0 */
	__u64 loop_frame; /* the size of that frame */
	struct php_layout at;
};

/* These are the same in all versions, which scripts/php-layout checks. */
struct php_frame {
	__u64 instruction, call, return_value, function, object;
	__u32 flags, argument_count;
	__u64 previous;
};

/* An internal function has only the start of this. */
struct php_function {
	__u8 type, unused[7];
	__u64 name, class;
	__u8 rest[232];
};

struct php_string {
	__u64 counts, hash, length;
	char text[];
};

enum {
	PHP_INTERNAL = 1,
	PHP_USER = 2,
	PHP_EVAL = 4,
	PHP_IS_OBJECT = 8, /* in the low byte of a frame's flags */
	PHP_CALL_TOP = 1 << 17,
	PHP_CLASS_NAME = 8,
	PHP_INSTRUCTION_SIZE = 32,
	PHP_INSTRUCTION_LINE = 24,
};

/* A function's strings, copied when BPF first meets it: without opcache, they last no longer than a request. */
struct php_snapshot {
	struct code_record record;
	__u64 first_line;
	struct memory_piece name_piece, class_piece, file_piece; /* an address of 0 for none */
	__u8 name[256], class[256], file[512];
};

#define PHP_TAIL_WORDS 4

struct php_walk {
	__u64 next; /* the next frame */
	/* For `yield from`: the generator that was resumed, the one to look at, and the last that was added. */
	__u64 resumed, delegator, added;
	__u64 class, class_name, class_hash, file, file_hash; /* the last ones, which most calls repeat */
	__u32 steps, is_open, has_frames, is_elsewhere, lacks_line;
	struct php_frame frame;
	struct php_function function;
	struct php_snapshot snapshot;
};
