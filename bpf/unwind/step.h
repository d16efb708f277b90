/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The step from a frame to its caller, for BPF and for the host.
 *
 * The includer first defines `struct stack_reader` and
 *	static bool stack_read(struct stack_reader *, __u64 address, __u64 *value);
 * Rules come from untrusted files and the stack from an untrusted process, so addresses are arbitrary, unaligned ones
 * included. The caller bounds the number of steps. */
#pragma once

#include "bpf/abi/unwind.h"

#include <stdbool.h>

/* A word in a buffer, at any alignment. BPF's compiler would load an unaligned one byte by byte. */
#ifdef __bpf__
#define WORD_AT(bytes) (*(const __u64 *)(bytes))
#else
typedef __u64 __attribute__((aligned(1), may_alias)) unaligned_word;
#define WORD_AT(bytes) (*(const unaligned_word *)(bytes))
#endif

/* Inlined, these would take a walk past the 512 bytes of stack that BPF allows. */
#define UNWIND_OUT_OF_LINE static __attribute__((noinline))

/* 0 if it cannot be read. A copied stack comes without the code. */
UNWIND_OUT_OF_LINE __u64 frameless_word(struct stack_reader *reader, __u64 address)
{
	__u64 word;

	return stack_read(reader, address, &word) ? word : 0;
}

/* 1 unless the value is 0, with no branch. A mask of all ones would not do: newer verifiers follow both of its values.
 */
INLINE __u64 unwind_bit(__u64 value)
{
	value |= -value;
	OPAQUE(value);
	value >>= 63;
	OPAQUE(value);
	return value;
}

INLINE __u64 unwind_choose(__u64 bit, __u64 if_set, __u64 otherwise)
{
	return otherwise + (if_set - otherwise) * bit;
}

#include ARCH_HEADER(step.h)

#include "runtime_rules.h"

/* Moves `state` to the caller and returns WALK_ON, or says why not. After any other result, `state` means nothing. */
INLINE enum walk_end unwind_step(struct unwind_state *state, const struct unwind_rule *rule,
				 struct stack_reader *reader)
{
#define RULES(name)                                                                                                    \
	if (runtime_has_rule(RUNTIME_##name, rule->kind))                                                              \
		return name##_step(state, rule, reader);
#define ROWLESS(name)                                                                                                  \
	__u64 name##_size = rule->kind == RULE_NONE ? name##_frameless_size(state, reader) : 0;                        \
	if (name##_size)                                                                                               \
		return unwind_frameless(state, name##_size, reader);
#include "bpf/runtimes/runtimes.def"
	return arch_step(state, rule, reader);
}
