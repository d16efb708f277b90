#include "arch/arm64/decode.h"
#include "arch/arm64/jumps.h"
#include "arch/arm64/references.h"

const struct arch arm64_arch = {
	.machine = EM_AARCH64,
	.instruction_size = ARM64_SIZE,
	.decode_stub = arm64_decode_stub,
	.decode_jump = arm64_decode_jump,
	.decode_branch = arm64_decode_branch,
	.function_size = arm64_function_size,
	.list_references = arm64_list_references,
	.find_thread_local = arm64_find_thread_local,
	.measure_prologue = arm64_measure_prologue,
	.jump_slot = R_AARCH64_JUMP_SLOT,
	.global_data = R_AARCH64_GLOB_DAT,
	.indirect = R_AARCH64_IRELATIVE,
	.relative = R_AARCH64_RELATIVE,
};
