/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* HotSpot's interpreted frames. They keep a frame pointer, but compiled code does not, so while a frame is built or
 * taken down that register may lead to a much older frame, or anywhere. */
#pragma once

/* Of a frame of 65,535 locals and as much of a stack. */
#define HOTSPOT_LARGEST_FRAME (1 << 20)

/* JDK 8 is the one with a single code heap. */
INLINE __u64 hotspot_slot(const struct runtime_walk *walk, const struct unwind_state *state, int slot)
{
	return state->bp + slot +
	       (slot <= HOTSPOT_BYTECODE ? walk->process.hotspot.widths[JVM_ONLY_HEAP] * HOTSPOT_MIRROR_WORDS : 0);
}

/* Since virtual threads move frames, some slots count words from the frame pointer. */
INLINE __u64 hotspot_slot_address(const struct runtime_walk *walk, const struct unwind_state *state, int slot,
				  struct stack_reader *reader)
{
	__u64 value = frameless_word(reader, hotspot_slot(walk, state, slot));

	return (__s64)value < 0 ? state->bp + value * 8 : value;
}

INLINE bool hotspot_resumes_at(const struct hotspot_process *jvm, __u64 pc)
{
	return hotspot_spans(&jvm->resumptions[0], pc) || hotspot_spans(&jvm->resumptions[1], pc);
}

/* Only these two find their frames by the frame pointer alone. */
INLINE bool hotspot_needs_no_sp(const struct hotspot_process *jvm, __u64 pc)
{
	return hotspot_resumes_at(jvm, pc) || pc == jvm->call_stub_return;
}

/* True if the frame pointer leads to a whole frame, and no other frame can lie below that. */
VERIFIED_ONCE int hotspot_is_in_own_frame(struct runtime_walk *walk, struct unwind_state *state,
					  struct stack_reader *reader)
{
	if (!MAY_RUN(hotspot, walk) || !state || !reader || !(state->known & UNWIND_BIT(UNWIND_BP)) ||
	    state->bp - state->sp > HOTSPOT_LARGEST_FRAME)
		return false;
	if (hotspot_resumes_at(&walk->process.hotspot, state->pc))
		return true;
	__u64 monitors = hotspot_slot_address(walk, state, HOTSPOT_MONITORS, reader);
	if (monitors < state->sp || monitors > hotspot_slot(walk, state, HOTSPOT_MONITORS))
		return false;
	return hotspot_slot_address(walk, state, HOTSPOT_LAST_SP, reader) < state->sp + HOTSPOT_LINK_SIZE;
}

/* Sets the record's epoch, for the ConstMethod in the header. A JVM that keeps no counters does not tell when it
 * unloads classes, so there the Symbols of the class and the method stand in. */
VERIFIED_ONCE int hotspot_date_method(struct runtime_walk *walk)
{
	if (!MAY_RUN(hotspot, walk))
		return 0;
	const struct hotspot_process *jvm = &walk->process.hotspot;
	__u64 pool = hotspot_field(walk, 0, JVM_CONST_METHOD_POOL);

	if (walk->process.epoch_address) {
		walk->hotspot.record.epoch = runtime_epoch(walk);
		return 0;
	}
	__u64 name =
		runtime_word(walk, pool + jvm->values[JVM_POOL] + hotspot_field(walk, 0, JVM_CONST_METHOD_NAME) * 8);
	__u64 class = runtime_word(walk, runtime_word(walk, pool + jvm->values[JVM_POOL_CLASS]) +
						 jvm->values[JVM_CLASS_NAME]);
	walk->hotspot.record.epoch = hotspot_symbols_epoch(jvm, name, class, runtime_word(walk, class));
	return 0;
}

VERIFIED_ONCE int hotspot_step_interpreted(struct runtime_walk *walk, struct unwind_state *state,
					   struct stack_reader *reader)
{
	if (!MAY_RUN(hotspot, walk) || !state || !reader)
		return WALK_JIT_UNSURE;
	const struct hotspot_process *jvm = &walk->process.hotspot;
	__u64 bytecode = frameless_word(reader, hotspot_slot(walk, state, HOTSPOT_BYTECODE));
	__u64 method = frameless_word(reader, state->bp + HOTSPOT_METHOD);
	__u64 constant = runtime_word(walk, method + jvm->values[JVM_METHOD_CONSTANT_PART]);

	runtime_read(walk, walk->hotspot.header, jvm->values[JVM_CONST_METHOD] % HOTSPOT_HEADER_BYTES, constant);
	__u64 size = hotspot_field(walk, 0, JVM_CONST_METHOD_CODE_SIZE);
	hotspot_describe(walk, HOTSPOT_INTERPRETED, method,
			 hotspot_method_identity(hotspot_field(walk, 0, JVM_CONST_METHOD_POOL), size,
						 hotspot_field(walk, 0, JVM_CONST_METHOD_NAME),
						 hotspot_field(walk, 0, JVM_CONST_METHOD_SIGNATURE)),
			 0);
	constant += jvm->values[JVM_CONST_METHOD];
	if (state->interrupted && state->registers[HOTSPOT_BYTECODE_REGISTER] - constant < size)
		bytecode = state->registers[HOTSPOT_BYTECODE_REGISTER];
	bytecode = walk->wants_lines && bytecode - constant < size ? bytecode - constant + 1 : 0;
	hotspot_date_method(walk);
	hotspot_push(walk, HOTSPOT_POSITION(bytecode, HOTSPOT_NO_GUESS));

	__u64 sp = frameless_word(reader, state->bp + HOTSPOT_SENDER_SP);
	__u64 bp = frameless_word(reader, state->bp + HOTSPOT_CALLER_BP);
	__u64 pc = frameless_word(reader, state->bp + HOTSPOT_CALLER_PC);
	/* On arm64 a frame begins at its caller's arguments, within the room that the caller keeps for operands. */
	if (sp <= state->bp && hotspot_needs_no_sp(jvm, unwind_unsigned(state, pc)))
		sp = state->bp + HOTSPOT_LINK_SIZE;
	if (!pc || sp <= state->bp)
		return pc ? WALK_BAD_FRAME : WALK_UNREADABLE;
	jit_arrive(state, pc, sp, bp, true);
	walk->hotspot.safe_pc = state->pc;
	return WALK_ON;
}
