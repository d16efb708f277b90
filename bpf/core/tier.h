/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What differs between the translation units. basic.bpf.c may use only what Linux 5.10 has: no typed pointer to
 * the current task, no bpf_loop, no atomic that fetches, and no pointer as a global function's argument. */
#pragma once

#if defined(BASIC_TIER) || defined(LEAN_TIER)
#define DEFINED_ONCE extern
#else
#define DEFINED_ONCE
#endif

#ifdef LEAN_TIER
#define LOADED_WALKERS (settings.runtimes & usual_walkers())
#undef VERIFIED_ONCE
#define VERIFIED_ONCE __attribute__((noinline, weak))
#else
#define LOADED_WALKERS settings.runtimes
#endif

#ifdef BASIC_TIER
#define IS_BASIC true
#define FIELD(pointer, ...) BPF_CORE_READ(pointer, __VA_ARGS__)
#define BIT_FIELD BPF_CORE_READ_BITFIELD_PROBED
#define current_task() ((struct task_struct *)bpf_get_current_task())
#define task_registers(task) ((__u64)FIELD(task, stack) + control.registers_offset)
#define bpf_loop(most, step, context, flags)                                                                           \
	do {                                                                                                           \
		NOT_UNROLLED                                                                                           \
		for (__u32 round = 0; round < (most) && !step(round, context); round++) {                              \
		}                                                                                                      \
	} while (0)
/* The verifier follows each round of a loop, but looks at a global function once. So a long loop's step is made one,
 * and so is a run of such steps. `context` may use `walk`. */
#define RUN 128
#define REPEATABLE(step, may_run, context)                                                                             \
	__noinline int step##_once(void)                                                                               \
	{                                                                                                              \
		struct walk *walk = walk_of_cpu(0);                                                                    \
		return !(may_run) || !walk || step(0, context);                                                        \
	}                                                                                                              \
	__noinline int step##_run(void)                                                                                \
	{                                                                                                              \
		NOT_UNROLLED                                                                                           \
		for (int i = 0; i < RUN && (may_run); i++) {                                                           \
			if (step##_once())                                                                             \
				return 1;                                                                              \
		}                                                                                                      \
		return 0;                                                                                              \
	}
#define REPEAT(most, step, context)                                                                                    \
	do {                                                                                                           \
		NOT_UNROLLED                                                                                           \
		for (int i = ((void)(context), 0); i < (most) && !step##_run(); i += RUN) {                            \
		}                                                                                                      \
	} while (0)
#undef VERIFIED_ONCE
#define VERIFIED_ONCE static __attribute__((noinline, unused))
#else
#define IS_BASIC false
#define FIELD(pointer, ...) FIELD_PICK(__VA_ARGS__, FIELD_4, FIELD_3, FIELD_2, FIELD_1)(pointer, __VA_ARGS__)
#define FIELD_PICK(a, b, c, d, name, ...) name
#define FIELD_1(pointer, a) ((pointer)->a)
#define FIELD_2(pointer, a, b) ((pointer)->a->b)
#define FIELD_3(pointer, a, b, c) ((pointer)->a->b->c)
#define FIELD_4(pointer, a, b, c, d) ((pointer)->a->b->c->d)
#define BIT_FIELD BPF_CORE_READ_BITFIELD
#define current_task() bpf_get_current_task_btf()
#define task_registers(task) ((__u64)bpf_task_pt_regs(task))
#define REPEATABLE(step, may_run, context)
#define REPEAT(most, step, context) bpf_loop(most, step, context, 0)
#endif
