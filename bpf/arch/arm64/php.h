/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* PHP's loop and generated code on arm64, as GCC builds them.
 *
 * execute_ex jumps to generated code, which runs in its frame and leaves x29 alone. So the step goes to execute_ex, and
 * that function's own row does the rest. */
#pragma once

/* Of struct leaf_registers: x27 and x28. */
enum { PHP_FRAME_REGISTER = 8, PHP_INSTRUCTION_REGISTER = 9 };

#define PHP_LARGEST_STUB 1024

/* Other generated code, such as PCRE's, has no PHP frame in x27. */
VERIFIED_ONCE int php_is_in_loop(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(php, walk) || !state || !reader || !walk->process.php.loop_body ||
	    !unwind_knows(state, UNWIND_BP) || state->bp - state->sp >= PHP_LARGEST_STUB)
		return false;
	__u8 type =
		runtime_word(walk, runtime_word(walk, state->x[27] + __builtin_offsetof(struct php_frame, function)));

	/* The frame may be gone by the time that the host looks, so it only has the return address to go by. */
	if (WALKER_IS_LIVE && state->interrupted && type != PHP_USER && type != PHP_EVAL && type != PHP_INTERNAL)
		return false;
	return unwind_unsigned(state, frameless_word(reader, state->bp + 8)) - walk->process.php.text <
	       walk->process.php.text_size;
}

INLINE enum walk_end php_unwind(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!php_is_in_loop(walk, state, reader))
		return unwind_rowless(state, reader);
	runtime_push(walk, RUNTIME_php, TAG_JIT_FRAME, CODE_OF_MARKS, MARK_GENERATED);
	state->pc = walk->process.php.loop_body;
	state->known = UNWIND_BIT(UNWIND_BP);
	state->interrupted = 0;
	return WALK_ON;
}
