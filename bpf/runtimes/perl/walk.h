/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over a thread's Perl contexts, which gives the frames that `caller` does. A frame's position is its line.
 * A run ends where C has called Perl through the API, since only there can another module's frames lie in between. */
#pragma once

#include "bpf/runtimes/perl/code.h"

#include ARCH_HEADER(thread_key.h)

INLINE __u64 perl_context_field(const struct perl_walk *perl, __u32 offset)
{
	return WORD_AT(perl->context + offset % PERL_CONTEXT_BYTES);
}

INLINE bool perl_try_interpreter(const struct target *target, bool is_current, __u64 base)
{
	const struct perl_process *process = &target->walk->process.perl;
	struct perl_walk *perl = &target->walk->perl;

	if (!base && process->thread_key)
		return false;
	__u64 stack = target_word(target, is_current, base + process->stack);
	perl->next_info = target_word(target, is_current, base + process->info);
	perl->cop = target_word(target, is_current, base + process->cop);
	return stack && perl->next_info && target_word(target, is_current, perl->next_info) == stack;
}

INLINE bool perl_find_interpreter(const struct target *target, bool is_current)
{
	__u64 place = target->walk->process.perl.thread_key;

	if (!place)
		return perl_try_interpreter(target, is_current, 0);
	__u32 key = target_word(target, is_current, place);
	return perl_try_interpreter(target, is_current, thread_key_in_glibc(target, is_current, key)) ||
	       perl_try_interpreter(target, is_current, thread_key_in_musl(target, is_current, key));
}

INLINE void perl_push(const struct target *target, bool is_current, bool has_line)
{
	struct runtime_walk *walk = target->walk;

	runtime_push(walk, RUNTIME_perl, TAG_FRAME, walk->perl.key,
		     walk->wants_lines && has_line
			     ? target_word(target, is_current, walk->perl.cop + walk->process.perl.layout.cop_line)
			     : NO_POSITION);
}

INLINE void perl_end_run(struct runtime_walk *walk)
{
	if (walk->perl.ends_run)
		runtime_push(walk, RUNTIME_perl, TAG_LOOP, 0, LOOP_BEGAN);
	walk->perl.ends_run = false;
}

/* For a context that has no op to return to. Sorting, overloading and patterns run the loop without the API. */
INLINE bool perl_is_called_from_c(const struct perl_walk *perl, __u8 type)
{
	if ((type & PERL_CONTEXT_TYPE) != PERL_IN_SUB)
		return !(type & PERL_IS_BLOCK);
	if (type & PERL_IS_REPEATED)
		return perl->info_type == PERL_STACK_OF_REPEATS && !(type & PERL_IS_IN_PATTERN);
	return !(perl->info_type == PERL_STACK_OF_OVERLOAD && perl->info.top == 0) &&
	       !(perl->info_type == PERL_STACK_OF_SORT && perl->info.top == 1);
}

/* A context is on the stack for a moment before it is filled in, and after its sub has been left. */
INLINE bool perl_take_context(const struct target *target, bool is_current)
{
	struct perl_walk *perl = &target->walk->perl;
	const struct perl_layout *layout = &target->walk->process.perl.layout;
	bool is_innermost = perl->is_innermost;

	perl->is_innermost = false;
	if (!target_read(target, is_current, perl->context, layout->context_size % PERL_CONTEXT_BYTES,
			 perl->info.contexts + (__u64)perl->info.top * layout->context_size))
		return false;
	__u8 type = perl->context[0], sort = type & PERL_CONTEXT_TYPE;
	__u64 next = perl_context_field(perl, layout->context_return),
	      cop = perl_context_field(perl, layout->context_cop);

	if (sort < PERL_IN_SUB || sort > PERL_IN_EVAL || type & PERL_IS_HIDDEN)
		return true;
	/* The API puts an eval around a call on request. */
	if (sort != PERL_IN_EVAL || next || !(type & PERL_IS_BLOCK))
		perl_end_run(target->walk);
	if (sort == PERL_IN_EVAL)
		perl_read_statement(target, is_current, PERL_EVAL, next);
	else if (!perl_read_sub(target, is_current, perl_context_field(perl, layout->context_cv)))
		return is_innermost;
	else if (is_innermost && sort == PERL_IN_SUB &&
		 perl->sub.depth <= (__s32)perl_context_field(perl, layout->context_depth))
		return true;
	/* Until a sub's first statement, the current one is still its caller's. */
	perl_push(target, is_current, sort == PERL_IN_EVAL || cop != perl->cop);
	perl->cop = cop;
	perl->ends_run |= !next && perl_is_called_from_c(perl, type);
	return true;
}

INLINE void perl_begin(struct runtime_walk *walk)
{
	walk->perl.cv = walk->perl.has_begun = walk->perl.ends_run = 0;
	walk->perl.is_innermost = true;
	walk->perl.info.top = -1;
}

/* Returns 1 when the walk is over. */
INLINE long perl_step(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct perl_walk *perl = &walk->perl;

	if (!perl->has_begun) {
		perl->has_begun = true;
		return !perl_find_interpreter(target, is_current);
	}
	if (walk->count + LOOP_ROOM > MAX_RUNTIME_FRAMES) {
		runtime_end_too_deep(walk, RUNTIME_perl);
		return 1;
	}
	if (perl->info.top >= 0) {
		if (perl_take_context(target, is_current)) {
			perl->info.top--;
			return 0;
		}
	} else if (!perl->next_info) {
		perl_end_run(walk);
		perl_read_statement(target, is_current, PERL_MAIN, 0);
		perl_push(target, is_current, true);
		runtime_push(walk, RUNTIME_perl, TAG_LOOP, 0, LOOP_NONE);
		return 1;
	} else if (target_read(target, is_current, &perl->info, sizeof(perl->info), perl->next_info)) {
		perl->info_type =
			target_word(target, is_current, perl->next_info + walk->process.perl.layout.info_type);
		perl->next_info = perl->info.previous;
		return 0;
	}
	runtime_push(walk, RUNTIME_perl, TAG_BROKEN, 0, 0);
	return 1;
}
