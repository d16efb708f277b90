/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The sampler with only the usual walkers, which most recordings begin with. Much of the verifier's work follows the
 * length of a program, dead code included, and this one is half as long. */
#define LEAN_TIER
#undef on_event /* a benchmark wraps it */
#define on_event on_event_lean
#define on_tracepoint on_tracepoint_lean
/* The global functions that differ from the full sampler's. The linker takes the others from there. */
#define walk_current_chains walk_current_chains_lean
#define walk_user_stack walk_user_stack_lean

#include "bpf/programs/event.h"

const char LICENSE[] SEC("license") __weak = "Dual MIT/GPL";
