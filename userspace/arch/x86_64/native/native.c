#include "arch/x86_64/native/cfi.h"
#include "arch/x86_64/native/flow.h"
#include "arch/x86_64/native/idioms.h"
#include "arch/x86_64/native/rewriting.h"

const struct arch_native arch_native = {
	.cfi = &x86_cfi,
	.trace = x86_flow_write_rows,
	.is_data = x86_is_data,
	.is_generated = x86_is_generated,
	.entry_size = x86_entry_size,
	.makes_frame = x86_makes_frame,
	.starts_context = x86_starts_context,
	.mark_rewriting = x86_mark_rewriting,
	.arguments = { UNWIND_DI, UNWIND_SI, UNWIND_DX, UNWIND_CX, UNWIND_R8, UNWIND_R9 },
	.result = UNWIND_AX,
	.probe_traps = (const char *const[]){ "exc_int3", "exc_debug", NULL },
	.interrupt_entries =
		(const char *const[]){ "sysvec_", "common_interrupt", "fred_extint", "xen_hypervisor_callback", NULL },
};
