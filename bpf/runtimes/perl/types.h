/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and the host share about Perl. The walk itself is in walk.h. */
#pragma once

/* In bytes, named after the struct that they point into. scripts/perl-layout asserts what the walker takes as fixed. */
struct perl_layout {
	__u16 minor, is_threaded;
	__u16 interpreter_cop, interpreter_stack, interpreter_info;
	__u16 info_type;
	__u16 context_size, context_cop, context_return, context_cv, context_depth;
	__u16 cop_line, cop_file, cop_sequence, statement_op;
	__u16 stash_aux, aux_name_count; /* before 5.36 the first is 0, and that struct follows the buckets */
};

struct perl_process {
	__u64 thread_key; /* the address of PL_thr_key, in a threaded build */
	__u64 cop, stack, info; /* of PL_curcop, PL_curstack and PL_curstackinfo; or their offsets in an interpreter */
	struct perl_layout layout;
};

/* The start of a stack of contexts. Magic, overloading, sorting and the like each begin a new one. */
struct perl_info {
	__u64 stack, contexts, previous, next;
	__s32 top, most;
};

struct perl_value {
	__u64 body;
	__u32 references, flags;
	__u64 own;
};

struct perl_sub {
	__u64 head[4];
	__u64 stash, start, root, glob, file, pads, outside;
	__u32 sequence, flags;
	__s32 depth;
};

struct perl_name {
	__u32 hash, length;
	char text[248]; /* then a zero, and a byte of flags */
};

enum perl_kind { PERL_SUB, PERL_LEXICAL_SUB, PERL_EVAL, PERL_MAIN };

/* The names of a piece of code, copied when BPF first meets it: a string eval's may be freed at once. */
struct perl_record {
	struct code_record record;
	__u32 kind, first_line;
	struct memory_piece piece;
	struct perl_name name, package;
	char file[512];
};

#define PERL_CONTEXT_BYTES 128

struct perl_walk {
	__u64 next_info, cop; /* the statement that the next frame is running */
	__u64 cv, key; /* the last ones, which a recursion repeats */
	__u32 has_begun, is_innermost, ends_run, info_type;
	struct perl_info info;
	struct perl_value value;
	struct perl_sub sub;
	__u8 context[PERL_CONTEXT_BYTES + 8];
	struct perl_record copy;
};
