/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What is the same in every Perl that has a layout. scripts/perl-layout checks it. */
#pragma once

enum {
	PERL_HASH_LAST = 24,
	PERL_GLOB_NAME = 32,
	PERL_GLOB_STASH = 40,
	PERL_EFFECTIVE_GLOB = 56,
	PERL_OP_TYPE = 32,
	PERL_OP_TYPES = 512,
	PERL_CODE_TYPE = 13, /* a format's is the next */
	PERL_HAS_AUX = 0x2000000,
	PERL_IS_NAMED = 0x8000,
	PERL_IS_LEXICAL = 0x10000,

	/* The first byte of a context: its type, and flags that depend on that. */
	PERL_CONTEXT_TYPE = 0xf,
	PERL_IN_SUB = 9,
	PERL_IN_FORMAT = 10,
	PERL_IN_EVAL = 11,
	PERL_IS_REPEATED = 0x10, /* a sub that C calls many times in one context */
	PERL_IS_IN_PATTERN = 0x40,
	PERL_IS_BLOCK = 0x40, /* an eval */
	PERL_IS_HIDDEN = 0x80, /* `try`, or a pattern's stand-in for the sub around it. `caller` skips both. */

	PERL_STACK_OF_SORT = 3,
	PERL_STACK_OF_OVERLOAD = 5,
	PERL_STACK_OF_REPEATS = 10,
};
