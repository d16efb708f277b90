/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over PHP's chain of frames. A frame of user code that is flagged TOP began a call of execute_ex. A frame's
 * position is its line. */
#pragma once

#include ARCH_HEADER(php.h)

#include "bpf/runtimes/php/code.h"

#define PHP_MOST_STEPS 16384

/* The loop keeps the running frame's instruction in a register, and stores it before it calls out. */
INLINE __u32 php_line(const struct target *target, bool is_current, __u64 frame)
{
	struct runtime_walk *walk = target->walk;
	__u64 first = php_field(walk, walk->process.php.at.code_instructions), at = walk->php.frame.instruction;
	__u64 size = (__u64)php_instruction_count(walk) * PHP_INSTRUCTION_SIZE;

	if (walk->leaf.kept[PHP_FRAME_REGISTER] == frame && walk->leaf.kept[PHP_INSTRUCTION_REGISTER] - first < size &&
	    !walk->php.has_frames)
		at = walk->leaf.kept[PHP_INSTRUCTION_REGISTER];
	if (!walk->wants_lines || walk->php.lacks_line || at - first >= size || (at - first) % PHP_INSTRUCTION_SIZE)
		return NO_POSITION;
	return target_word(target, is_current, at + PHP_INSTRUCTION_LINE);
}

/* Leaves an internal function with no file, lines or instructions. */
INLINE bool php_read_function(const struct target *target, bool is_current)
{
	struct php_walk *php = &target->walk->php;
	__u64 *words = (__u64 *)&php->function, size = target->walk->process.php.at.code_lines + 8;
	const struct php_layout *at = &target->walk->process.php.at;

	OPAQUE(size);
	if (!target_read(target, is_current, words, size & 0xf8, php->frame.function) &&
	    !target_read(target, is_current, words, __builtin_offsetof(struct php_function, rest), php->frame.function))
		return false;
	if (php->function.type == PHP_INTERNAL)
		words[at->code_file / 8 % 32] = words[at->code_lines / 8 % 32] = words[at->code_count / 8 % 32] = 0;
	return php->function.type == PHP_INTERNAL || php->function.type == PHP_USER || php->function.type == PHP_EVAL;
}

/* Adds the frame, which is in php->frame and has a function. */
INLINE bool php_add_frame(const struct target *target, bool is_current, __u64 frame, bool is_running)
{
	struct runtime_walk *walk = target->walk;
	struct php_walk *php = &walk->php;

	if (!php_read_function(target, is_current))
		return false;
	/* A fiber's chain goes on, by way of a function with no name, to the frames that resumed it. */
	if (php->function.type == PHP_INTERNAL && !php->function.name) {
		php->is_elsewhere |= php->has_frames;
		return true;
	}
	/* The host keeps this if it finds the collector among the native frames. */
	if (!php->has_frames) {
		runtime_push(walk, RUNTIME_php, TAG_FRAME, CODE_OF_MARKS, MARK_COLLECTING);
		runtime_push(walk, RUNTIME_php, TAG_PLACED_ANCHOR, 0, 0);
	}
	runtime_push(walk, RUNTIME_php, TAG_FRAME, php_identify(target, is_current),
		     php_line(target, is_current, frame));
	php->has_frames = php->is_open = true;
	php->lacks_line = false;
	if (php->function.type != PHP_INTERNAL && php->frame.flags & PHP_CALL_TOP && is_running && !php->is_elsewhere) {
		runtime_push(walk, RUNTIME_php, TAG_LOOP, 0, LOOP_BEGAN);
		php->is_open = false;
	}
	return true;
}

/* One placeholder stands for all the generators that wait in `yield from`. Their links lead inwards, to the one that
 * is running, so each is searched for from the outermost. Returns its frame, or 0 for now. */
INLINE __u64 php_next_delegator(const struct target *target, bool is_current)
{
	struct php_walk *php = &target->walk->php;
	const struct php_layout *at = &target->walk->process.php.at;
	__u64 generator = php->delegator, inner = target_word(target, is_current, generator + at->generator_parent);

	if (inner && inner != php->added) {
		php->delegator = inner;
		return 0;
	}
	php->added = generator;
	php->delegator = generator == php->resumed ? 0 : php->resumed;
	return inner ? target_word(target, is_current, generator + at->generator_frame) : 0;
}

INLINE bool php_take_frame(const struct target *target, bool is_current)
{
	struct php_walk *php = &target->walk->php;
	bool is_running = !php->delegator;
	__u64 frame = is_running ? php->next : php_next_delegator(target, is_current);

	if (!frame)
		return true;
	if (!target_read(target, is_current, &php->frame, sizeof(php->frame), frame))
		return false;
	if (is_running)
		php->next = php->frame.previous;
	if (php->frame.function)
		return php_add_frame(target, is_current, frame, is_running);
	if (is_running && (__u8)php->frame.flags == PHP_IS_OBJECT) {
		php->resumed = php->delegator = php->frame.object;
		php->added = 0;
	}
	return true;
}

INLINE void php_begin(struct runtime_walk *walk)
{
	struct php_walk *php = &walk->php;

	php->next = php->delegator = 0;
	php->class = php->class_name = php->class_hash = php->file = php->file_hash = 0;
	php->steps = php->is_open = php->has_frames = php->is_elsewhere = 0;
	php->lacks_line = runtime_is_in_generated_code(walk);
}

/* Returns 1 when the walk is over. The globals are the first thread's, though a library may start others. */
INLINE long php_step(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct php_walk *php = &walk->php;

	if (!php->steps++ && walk->tid == walk->pid)
		php->next =
			target_word(target, is_current, walk->process.php.globals + walk->process.php.at.globals_frame);
	if (!php->next && !php->delegator) {
		if (php->is_open)
			runtime_push(walk, RUNTIME_php, TAG_LOOP, 0, php->is_elsewhere ? LOOP_ELSEWHERE : LOOP_NONE);
		return 1;
	}
	if (walk->count + 2 + LOOP_ROOM > MAX_RUNTIME_FRAMES || php->steps > PHP_MOST_STEPS) {
		runtime_end_too_deep(walk, RUNTIME_php);
		return 1;
	}
	if (php_take_frame(target, is_current))
		return 0;
	runtime_push(walk, RUNTIME_php, TAG_BROKEN, 0, 0);
	return 1;
}
