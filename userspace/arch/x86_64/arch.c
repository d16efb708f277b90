#include "arch/x86_64/graph.h"
#include "arch/x86_64/jumps.h"
#include "arch/x86_64/references.h"

const struct arch x86_64_arch = {
	.machine = EM_X86_64,
	.instruction_size = 1,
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
};
