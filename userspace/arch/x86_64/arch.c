#include "arch/x86_64/cfi.h"
#include "arch/x86_64/flow.h"
#include "arch/x86_64/idioms.h"
#include "arch/x86_64/jumps.h"
#include "arch/x86_64/references.h"
#include "arch/x86_64/rewriting.h"

static const struct arch_unwinding unwinding = {
	.cfi = &x86_cfi,
	.trace = x86_flow_write_rows,
	.is_data = x86_is_data,
	.is_generated = x86_is_generated,
	.entry_size = x86_entry_size,
	.makes_frame = x86_makes_frame,
	.starts_context = x86_starts_context,
	.mark_rewriting = x86_mark_rewriting,
	.return_size = 8,
};

const struct arch x86_64_arch = {
	.machine = EM_X86_64,
	.unwinding = &unwinding,
	.decode_stub = x86_decode_stub,
	.decode_jump = x86_decode_jump,
	.decode_branch = x86_decode_branch,
	.function_size = x86_function_size,
	.list_references = x86_list_references,
	.find_thread_local = x86_find_thread_local,
	.measure_prologue = x86_measure_prologue,
	.jump_slot = R_X86_64_JUMP_SLOT,
	.global_data = R_X86_64_GLOB_DAT,
	.indirect = R_X86_64_IRELATIVE,
	.relative = R_X86_64_RELATIVE,
	.arguments = { UNWIND_DI, UNWIND_SI, UNWIND_DX, UNWIND_CX, UNWIND_R8, UNWIND_R9 },
	.result = UNWIND_AX,
	.probe_traps = (const char *const[]){ "exc_int3", "exc_debug", NULL },
	.interrupt_entries =
		(const char *const[]){ "sysvec_", "common_interrupt", "fred_extint", "xen_hypervisor_callback", NULL },
};
