/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over a fiber's control frames, which lie side by side from the newest to the end of its VM stack. A frame
 * that is flagged FINISH began a call of rb_vm_exec. A frame's position is the offset of its pc, in words.
 *
 * The JITs keep those frames, so their code has only to be stepped over. */
#pragma once

#include ARCH_HEADER(ruby.h)

#include "bpf/runtimes/ruby/thread.h"

INLINE bool ruby_read_frame(const struct target *target, bool is_current)
{
	struct ruby_walk *ruby = &target->walk->ruby;

	if (ruby->frame - ruby->batch_start > RUBY_BATCH - sizeof(ruby->current)) {
		__u64 size = ruby->end - ruby->frame;

		OPAQUE(size);
		if (size > RUBY_BATCH)
			size = RUBY_BATCH;
		if (!target_read(target, is_current, ruby->batch, size, ruby->frame))
			return false;
		ruby->batch_start = ruby->frame;
	}
	const __u8 *bytes = ruby->batch + (ruby->frame - ruby->batch_start) % RUBY_BATCH;

	ruby->current.pc = WORD_AT(bytes + __builtin_offsetof(struct ruby_frame, pc));
	ruby->current.iseq = WORD_AT(bytes + __builtin_offsetof(struct ruby_frame, iseq));
	ruby->scope = WORD_AT(bytes + __builtin_offsetof(struct ruby_frame, environment));
	ruby->frame += target->walk->process.ruby.at.frame_size;
	ruby->flags = 0;
	return ruby->scope;
}

/* Environments lie at the start of the VM stack, each above its caller's, unless a Proc has moved them to the heap. */
INLINE bool ruby_read_environment(const struct target *target, bool is_current)
{
	struct ruby_walk *ruby = &target->walk->ruby;
	__u64 address = ruby->scope - __builtin_offsetof(struct ruby_environment, flags), below = address - ruby->stack;

	if (below >= ruby->end - ruby->stack)
		return target_read(target, is_current, &ruby->environment, sizeof(ruby->environment), address);
	if (address - ruby->values_start >= ruby->values_size) {
		OPAQUE(below);
		if (below >= RUBY_BATCH)
			below = RUBY_BATCH - 8;
		ruby->values_start = address - below;
		ruby->values_size = below + 1;
		if (!target_read(target, is_current, ruby->values, below + sizeof(ruby->environment), address - below))
			return false;
	}
	const __u8 *bytes = ruby->values + (address - ruby->values_start) % RUBY_BATCH;

	ruby->environment = (struct ruby_environment){ WORD_AT(bytes), WORD_AT(bytes + 8), WORD_AT(bytes + 16) };
	return true;
}

/* A method's environment holds its entry, or else its $~ and $_, which then do. */
INLINE bool ruby_read_entry(const struct target *target, bool is_current)
{
	struct ruby_entry *entry = &target->walk->ruby.entry;

	target_read(target, is_current, entry, sizeof(*entry), target->walk->ruby.environment.entry);
	if ((entry->flags & RUBY_MEMO_MASK) == RUBY_MEMO_SPECIALS)
		target_read(target, is_current, entry, sizeof(*entry), entry->defined_class);
	return (entry->flags & RUBY_MEMO_MASK) == RUBY_MEMO_ENTRY;
}

INLINE bool ruby_read_body(const struct target *target, bool is_current)
{
	struct ruby_walk *ruby = &target->walk->ruby;

	target_read(target, is_current, &ruby->iseq, sizeof(ruby->iseq), ruby->current.iseq);
	if ((ruby->iseq.flags & RUBY_MEMO_MASK) != RUBY_MEMO_ISEQ ||
	    !target_read(target, is_current, &ruby->body, sizeof(ruby->body), ruby->iseq.body))
		return false;
	ruby->record.body = ruby->iseq.body;
	ruby->record.identity = ruby_body_identity(&ruby->body, &target->walk->process.ruby.at);
	return true;
}

/* Adds the current frame, once `environment` is that of the method, class or file that it is written in. */
INLINE bool ruby_add_frame(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct ruby_walk *ruby = &walk->ruby;
	struct ruby_record *record = &ruby->record;
	__u32 scope = ruby->environment.flags & RUBY_MAGIC_MASK;

	record->body = record->identity = ruby->entry.owner = ruby->entry.called_id = 0;
	if ((scope == RUBY_MAGIC_METHOD || scope == RUBY_MAGIC_CFUNC) && !ruby_read_entry(target, is_current))
		return false;
	if ((ruby->flags & RUBY_MAGIC_MASK) != RUBY_MAGIC_CFUNC && !ruby_read_body(target, is_current))
		return false;
	__u64 key = mix(mix(walk->salt, record->body), record->identity);

	key = finish_id(mix(mix(key, ruby->entry.owner), ruby->entry.called_id));
	if (!code_is_known(walk, key)) {
		record->record = (struct code_record){ .key = key, .runtime = RUNTIME_ruby, .is_lasting = true };
		record->owner = ruby->entry.owner;
		record->wants_lines = walk->wants_lines;
		record->id =
			target_word(target, is_current, ruby->entry.definition + walk->process.ruby.at.definition_id);
		code_send(walk, &record->record, sizeof(*record));
	}
	__u64 position = (ruby->current.pc - ruby->body.instructions) / 8;

	if (!walk->wants_lines || ruby->lacks_line || !record->body || position > ruby->body.size)
		position = NO_POSITION;
	runtime_push(walk, RUNTIME_ruby, TAG_FRAME, key, position);
	ruby->is_open = true;
	ruby->lacks_line = false;
	return true;
}

/* Looks at one environment: the frame's own, or one that a block is written in. */
INLINE bool ruby_take_scope(const struct target *target, bool is_current)
{
	struct ruby_walk *ruby = &target->walk->ruby;

	if (!ruby_read_environment(target, is_current) || !(ruby->environment.flags & 1))
		return false;
	ruby->flags = ruby->flags ?: ruby->environment.flags;
	ruby->scope = 0;
	__u32 magic = ruby->flags & RUBY_MAGIC_MASK;

	/* Backtraces leave these out too, and none has a loop. The last is there while an extension is loaded. */
	if (magic == RUBY_MAGIC_DUMMY || magic == RUBY_MAGIC_IFUNC || (magic == RUBY_MAGIC_TOP && !ruby->current.pc))
		return true;
	if (!ruby->is_replaced && !(ruby->environment.flags & RUBY_FLAG_LOCAL)) {
		ruby->scope = ruby->environment.outer & ~3ULL;
		return ruby->scope;
	}
	if (!ruby->is_replaced && !ruby_add_frame(target, is_current))
		return false;
	ruby->is_replaced = magic == RUBY_MAGIC_RESCUE;
	if (ruby->flags & RUBY_FLAG_FINISH) {
		runtime_push(target->walk, RUNTIME_ruby, TAG_LOOP, 0, LOOP_BEGAN);
		ruby->is_open = false;
	}
	return true;
}

INLINE void ruby_begin(struct runtime_walk *walk)
{
	struct ruby_walk *ruby = &walk->ruby;

	ruby->frame = ruby->scope = ruby->batch_start = ruby->values_size = 0;
	ruby->is_open = ruby->is_replaced = 0;
	/* Generated code stores its pc only before it calls out. */
	ruby->lacks_line = runtime_is_in_generated_code(walk);
}

/* Returns 1 when the walk is over. */
INLINE long ruby_step(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct ruby_walk *ruby = &walk->ruby;

	if (!ruby->frame)
		return !runtime_has_room(walk) || !ruby_find_frames(target, is_current);
	if (!ruby->scope && ruby->frame >= ruby->end) {
		if (ruby->is_open)
			runtime_push(walk, RUNTIME_ruby, TAG_LOOP, 0, LOOP_NONE);
		return 1;
	}
	if (walk->count + LOOP_ROOM > MAX_RUNTIME_FRAMES) {
		runtime_end_too_deep(walk, RUNTIME_ruby);
		return 1;
	}
	if ((ruby->scope || ruby_read_frame(target, is_current)) && ruby_take_scope(target, is_current))
		return 0;
	runtime_push(walk, RUNTIME_ruby, TAG_BROKEN, 0, 0);
	return 1;
}
