#include "arch/arm64/native/cfi.h"
#include "arch/arm64/native/flow.h"
#include "arch/arm64/native/idioms.h"

const struct arch_native arch_native = {
	.cfi = &arm64_cfi,
	.trace = arm64_flow_write_rows,
	.is_data = arm64_is_data,
	.is_generated = arm64_is_generated,
	.entry_size = arm64_entry_size,
	.starts_context = arm64_starts_context,
	.mark_rewriting = arm64_mark_rewriting,
	.arguments = { 0, 1, 2, 3, 4, 5 },
	.result = UNWIND_X0,
	.probe_traps = (const char *const[]){ "el0_dbg", "el0_brk64", "el0_softstp", NULL },
	.interrupt_entries = (const char *const[]){ "_64_irq", "_32_irq", "_64_fiq", NULL },
};
