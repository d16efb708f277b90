#include "runtimes/hotspot/steps.h"

#include "arch/foresight.h"

#include ARCH_HEADER(hotspot.h)

static enum verdict leave(const struct course *course, struct lesson *lesson)
{
	course_leave(course, lesson);
	return lesson->pc.base < TERM_UNKNOWN ? VERDICT_FOUND : VERDICT_DEAD_END;
}

/* Out of the frame whose link is at `link`. */
static enum verdict unlink_frame(const struct course *course, struct term link, struct lesson *lesson)
{
	lesson->pc = course_load(course, link, HOTSPOT_CALLER_PC);
	lesson->bp = course_load(course, link, HOTSPOT_CALLER_BP);
	lesson->sp = term_plus(link, HOTSPOT_LINK_SIZE);
	return lesson->pc.base < TERM_UNKNOWN ? VERDICT_FOUND : VERDICT_DEAD_END;
}

/* For code that has taken the return address off the stack, and holds it in `pc`. */
static enum verdict resume(const struct course *course, struct term pc, struct lesson *lesson)
{
	*lesson = (struct lesson){ .pc = pc,
				   .sp = course_register(course, UNWIND_SP),
				   .bp = course_register(course, UNWIND_BP) };
	return pc.base < TERM_UNKNOWN ? VERDICT_FOUND : VERDICT_DEAD_END;
}

static enum verdict leave_full_frame(const struct compiled *compiled, const struct course *course,
				     struct lesson *lesson)
{
	return unlink_frame(
		course,
		term_plus(course_register(course, UNWIND_SP), compiled->frame_size - (int64_t)HOTSPOT_LINK_SIZE),
		lesson);
}

struct in_method {
	const struct compiled *compiled;
	bool trusts_any_site;
};

/* A frame is full at a switch, and where the JVM may walk it. At other sites it is too, but for the last of an
 * epilogue, so those count only in code that never returns. */
static enum verdict judge_method(const void *context, const struct course *course, const struct turn *turn,
				 struct lesson *lesson)
{
	const struct in_method *in = context;
	const struct compiled *compiled = in->compiled;
	uint32_t offset = (uint32_t)(turn->address - compiled->blob);

	if (turn->kind == TURN_RETURN || (turn->kind == TURN_INDIRECT_JUMP && !compiled->frame_size))
		return leave(course, lesson);
	if (turn->kind == TURN_JUMP && turn->destination - compiled->blob - compiled->code_start >= compiled->code.len)
		return offset < compiled->stubs ? leave(course, lesson) : VERDICT_DEAD_END;
	if (turn->kind == TURN_TABLE_JUMP)
		return leave_full_frame(compiled, course, lesson);
	if (turn->kind != TURN_AFTER_CALL && (!in->trusts_any_site || offset < compiled->frame_complete))
		return VERDICT_GO_ON;
	const struct java_site *site = compiled_site_after(compiled, offset - 1);
	return site && site->offset == offset ? leave_full_frame(compiled, course, lesson) : VERDICT_GO_ON;
}

/* The last instruction may be shorter than a decoder asks for. */
static bool read_copied_code(void *context, uint64_t address, void *to, size_t size)
{
	const struct compiled *compiled = context;
	uint64_t at = address - compiled->blob - compiled->code_start;

	if (at >= compiled->code.len)
		return false;
	memset(to, 0, size);
	memcpy(to, compiled->code.items + at, size < compiled->code.len - at ? size : compiled->code.len - at);
	return true;
}

static bool foresee_method(const struct compiled *compiled, uint64_t pc, struct lesson *lesson)
{
	struct in_method in = { compiled };
	struct foresight foresight = { &(struct memory){ read_copied_code, (void *)compiled }, judge_method, &in };

	if (foresee(&foresight, pc, lesson))
		return true;
	in.trusts_any_site = true;
	return foresee(&foresight, pc, lesson);
}

bool hotspot_confirm(const struct compiled *compiled, uint32_t position)
{
	enum hotspot_guess guess = HOTSPOT_GUESS(position);
	int64_t size = guess == HOTSPOT_BARE	 ? HOTSPOT_BARE_SIZE
		       : guess == HOTSPOT_PUSHED ? HOTSPOT_LINK_SIZE
						 : compiled->frame_size;
	struct term top = term_plus((struct term){ UNWIND_SP }, size);
	struct term pc = term_plus(top, HOTSPOT_CALLER_PC - HOTSPOT_LINK_SIZE),
		    bp = term_plus(top, HOTSPOT_CALLER_BP - HOTSPOT_LINK_SIZE);
	struct lesson lesson = { 0 };

	pc.loads = bp.loads = 1;
	if (guess == HOTSPOT_BARE || guess == HOTSPOT_UNSAVED)
		bp = (struct term){ UNWIND_BP };
	return foresee_method(compiled, compiled->blob + HOTSPOT_PLACE(position), &lesson) &&
	       term_equals(lesson.sp, top) && term_equals(lesson.pc, pc) && term_equals(lesson.bp, bp);
}

static bool is_loaded(struct term term)
{
	return term.loads && !term.offsets[term.loads];
}

/* Once it comes to the next bytecode, the interpreter has a frame. It returns by a jump. */
static enum verdict judge_interpreter(const void *context, const struct course *course, const struct turn *turn,
				      struct lesson *lesson)
{
	struct term bp = course_register(course, UNWIND_BP),
		    thrower = course_register(course, HOTSPOT_THROWER_REGISTER);

	if (turn->kind == TURN_RETURN)
		return leave(course, lesson);
	if (turn->kind == TURN_JUMP)
		return hotspot_spans(context, turn->destination) ? VERDICT_GO_ON : VERDICT_DEAD_END;
	if (turn->kind == TURN_INDIRECT_JUMP)
		return resume(course, turn->target.base < TERM_UNKNOWN ? turn->target : thrower, lesson);
	if (turn->kind != TURN_TABLE_JUMP)
		return VERDICT_GO_ON;
	enum verdict verdict = unlink_frame(course, bp, lesson);
	lesson->sp = course_load(course, bp, HOTSPOT_SENDER_SP);
	return verdict;
}

struct in_stub {
	struct hotspot_span blob;
	uint64_t name;
	bool has_frame; /* which it may take along when it jumps to another blob */
};

/* Where JDKs differ in the register, the adapter may show which it sets. Otherwise the first is taken. */
static struct term sender_sp(const struct course *course)
{
	static const uint8_t registers[] = { HOTSPOT_SENDER_SP_REGISTERS };

	for (size_t i = 0; i < ARRAY_LEN(registers); i++) {
		struct term value = course_register(course, registers[i]);

		if (value.base == UNWIND_SP && !value.loads)
			return value;
	}
	return course_register(course, registers[0]);
}

/* A stub that jumps on has left its caller's return address on the stack, unless it passes an exception on. An adapter
 * has made room for arguments, too. */
static enum verdict judge_stub(const void *context, const struct course *course, const struct turn *turn,
			       struct lesson *lesson)
{
	const struct in_stub *in = context;
	struct term thrower = course_register(course, HOTSPOT_THROWER_REGISTER);

	if (turn->kind == TURN_RETURN)
		return leave(course, lesson);
	if (turn->kind == TURN_JUMP && !hotspot_spans(&in->blob, turn->destination))
		return in->has_frame ? VERDICT_DEAD_END : leave(course, lesson);
	if (turn->kind != TURN_INDIRECT_JUMP)
		return VERDICT_GO_ON;
	if (in->name != HOTSPOT_ADAPTERS && is_loaded(thrower) &&
	    term_equals(thrower, course_load(course, course_register(course, UNWIND_SP), -8)))
		return resume(course, thrower, lesson);
	/* The long routines jump through tables of their own. */
	enum verdict verdict = in->name == HOTSPOT_STUB_ROUTINES ? VERDICT_DEAD_END : leave(course, lesson);
	if (in->name == HOTSPOT_ADAPTERS)
		lesson->sp = sender_sp(course);
	return verdict;
}

void hotspot_teach(const struct memory *memory, const struct runtime_walk *walk, const struct unwind_state *state,
		   struct lesson *lesson)
{
	const struct hotspot_span *interpreter = &walk->process.hotspot.interpreter;
	struct jvm jvm = { memory, &walk->process.hotspot };
	struct compiled compiled = { 0 };
	bool is_proven;

	if (walk->hotspot.record.kind == HOTSPOT_COMPILED) {
		is_proven = compiled_read_code(&jvm, walk->hotspot.blob, &compiled) &&
			    foresee_method(&compiled, state->pc, lesson);
	} else if (hotspot_spans(interpreter, state->pc)) {
		is_proven =
			foresee(&(struct foresight){ memory, judge_interpreter, interpreter, state->bp == state->sp },
				state->pc, lesson);
		if (is_proven && term_equals(lesson->bp, (struct term){ UNWIND_BP, 1, { HOTSPOT_CALLER_BP } }))
			lesson->flags |= LESSON_HAS_FRAME;
	} else {
		struct in_stub in = { { walk->hotspot.blob, jvm_get(&jvm, walk->hotspot.blob, JVM_BLOB_CODE_END) },
				      walk->hotspot.name,
				      jvm_get(&jvm, walk->hotspot.blob, JVM_BLOB_FRAME_WORDS) != 0 };

		is_proven = foresee(&(struct foresight){ memory, judge_stub, &in }, state->pc, lesson);
	}
	lesson->flags |= is_proven ? LESSON_IS_PROVEN : 0;
	compiled_deinit(&compiled);
}
