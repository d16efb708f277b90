/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* PHP's loop and generated code on x86-64, as GCC builds them.
 *
 * execute_ex jumps to generated code, which runs in its frame. So the step goes to execute_ex, and that function's own
 * row does the rest. Only the stubs by which a trace exits move the stack pointer, and some builds' code by two words.
 */
#pragma once

/* Of struct leaf_registers: r14 and r15. */
enum { PHP_FRAME_REGISTER = 4, PHP_INSTRUCTION_REGISTER = 5 };

#define PHP_LARGEST_STUB 512
#define CODE_ADD_TO_SP 0xc48148 /* add $N, %rsp, with four bytes of N */

/* Whether the frame of execute_ex can end here: with a return address that follows a call in PHP's own code. */
VERIFIED_ONCE int php_loop_ends_at(struct runtime_walk *walk, struct stack_reader *reader, __u64 end)
{
	if (!MAY_RUN(php, walk) || !reader)
		return false;
	__u64 caller = frameless_word(reader, end - 8), call = runtime_word(walk, caller - 8);

	walk->term = end;
	return caller - walk->process.php.text < walk->process.php.text_size &&
	       ((__u8)(call >> 24) == CODE_CALL || (__u16)(call >> 16) == 0x15ff || (call >> 48 & 0x38ff) == 0x10ff);
}

/* Leaves that end in walk->term. Other generated code, such as PCRE's, has no PHP frame in r14. */
VERIFIED_ONCE int php_find_loop(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(php, walk) || !state || !reader || !walk->process.php.loop_body ||
	    !unwind_get(state, UNWIND_R14, reader))
		return false;
	__u8 type = runtime_word(walk, runtime_word(walk, state->r14 + __builtin_offsetof(struct php_frame, function)));
	__u64 end = state->sp + walk->process.php.loop_frame, next = runtime_word(walk, state->pc);

	/* The frame may be gone by the time that the host looks, so it only has the return address to go by. */
	if (WALKER_IS_LIVE && type != PHP_USER && type != PHP_EVAL && type != PHP_INTERNAL)
		return false;
	if (state->bp + 16 - end < PHP_LARGEST_STUB && php_loop_ends_at(walk, reader, state->bp + 16))
		return true;
	if ((next & 0xffffff) == CODE_ADD_TO_SP)
		end += (__u32)(next >> 24) % PHP_LARGEST_STUB;
	return php_loop_ends_at(walk, reader, end) || php_loop_ends_at(walk, reader, end + 8) ||
	       php_loop_ends_at(walk, reader, end + 16);
}

INLINE enum walk_end php_unwind(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!php_find_loop(walk, state, reader))
		return unwind_rowless(state, reader);
	runtime_push(walk, RUNTIME_php, TAG_JIT_FRAME, CODE_OF_MARKS, MARK_GENERATED);
	state->sp = walk->term - walk->process.php.loop_frame;
	state->pc = walk->process.php.loop_body;
	state->interrupted = 0;
	return WALK_ON;
}
