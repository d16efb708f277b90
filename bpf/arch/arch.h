/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Picks the architecture's folder. Each has the same files:
 *   registers.h  the registers of a walk, and the smallest page
 *   rule.h       what a row of an unwind table can say
 *   step.h       the step from a frame to its caller by such a rule
 *   quick.h      BPF's short cut for the commonest of those
 *   perf.h       the start of the host's walk over a stack in a perf.data file
 *   tls.h        where a thread keeps a thread-local variable
 *   task.h       what BPF reads of a task: its saved registers, thread pointer and a probed call's arguments
 *   order.h      accesses that other CPUs see in order
 * The others are each the part of one runtime's walker that depends on the processor. */
#pragma once

#define ARCH_QUOTE(path) #path
// clang-format off
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define ARCH_HEADER(name) ARCH_QUOTE(bpf/arch/arm64/name)
#elif defined(__TARGET_ARCH_x86) || defined(__x86_64__)
#define ARCH_HEADER(name) ARCH_QUOTE(bpf/arch/x86_64/name)
#else
#error "flametap has no sampler for this architecture"
#endif
// clang-format on

#define INLINE static inline __attribute__((always_inline))
#ifdef __bpf__
/* The verifier checks a global function once, however often it is called, but knows nothing of its arguments. */
#define VERIFIED_ONCE __attribute__((noinline))
/* Keeps the compiler from checking the bounds of one copy of a value and using another. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))
#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("nounroll")
#else
#define VERIFIED_ONCE static __attribute__((unused))
#define OPAQUE(value) (void)(value)
#define UNROLLED
#define NOT_UNROLLED
#endif
