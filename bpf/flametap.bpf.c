/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The sampler. User space loads only the programs that a recording needs. */
#include "bpf/programs/choice.h"
#include "bpf/programs/event.h"
#include "bpf/programs/leaks.h"
#include "bpf/programs/mappings.h"
#include "bpf/programs/probes.h"
#include "bpf/programs/waits.h"
#include "bpf/programs/wakers.h"

/* The stack helpers are for GPL-compatible programs only. */
const char LICENSE[] SEC("license") = "Dual MIT/GPL";
