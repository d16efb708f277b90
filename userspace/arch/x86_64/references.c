#include "arch/x86_64/references.h"

#include "arch/x86_64/decode.h"

enum { FS_PREFIX = 0x64, CANARY_OFFSET = 0x28 };

void x86_list_references(struct cursor code, uint64_t start, struct references *references)
{
	while (cursor_left(&code)) {
		int32_t displacement;
		uint8_t base = x86_memory_operand(code, &displacement);
		struct x86_instruction is = x86_decode(&code);
		uint64_t next = start + code.at, target = next + (uint64_t)is.value;

		if (is.effect == X86_CALL)
			vec_push(references, { REFERS_BY_CALL, target });
		else if ((is.effect == X86_JUMP || is.effect == X86_BRANCH) && target - start >= code.size)
			vec_push(references, { is.effect == X86_JUMP ? REFERS_BY_JUMP : REFERS_BY_BRANCH, target });
		else if (base == X86_RIP)
			vec_push(references, { REFERS_TO_DATA, next + (uint64_t)displacement });
		else if (base < X86_RIP && base != X86_SP && base != X86_BP && is.effect != X86_PADDING)
			vec_push(references, { REFERS_TO_FIELD, (uint64_t)displacement });
	}
}

/* Follows the forms in "ELF Handling For Thread-Local Storage", and descriptors, up to the load of the variable. */
bool x86_find_thread_local(struct cursor code, uint64_t start, struct thread_local *place)
{
	bool has_base = false;

	*place = (struct thread_local){ 0 };
	while (cursor_left(&code)) {
		struct cursor first = code;
		bool is_in_thread = cursor_u8(&first) == FS_PREFIX;
		int32_t displacement;
		uint8_t base = x86_memory_operand(code, &displacement);
		struct x86_instruction is = x86_decode(&code);

		if (base == X86_SP || base == X86_BP || is.effect == X86_PADDING ||
		    (is_in_thread && displacement == CANARY_OFFSET))
			continue;
		if (is.effect == X86_CALL_INDIRECT && base == X86_AX) {
			place->address += 8; /* a descriptor's argument */
		} else if (is.effect == X86_CALL || is.effect == X86_CALL_INDIRECT) {
			place->model = place->address ? TLS_IN_GLIBC : TLS_FIXED;
			has_base = place->address;
		} else if (base == X86_RIP) {
			*place = (struct thread_local){ start + code.at + (uint64_t)displacement, 0, TLS_STATED };
		} else if (is.effect == X86_CONSTANT && is.value < 0) {
			place->offset = is.value;
		} else if (is_in_thread && base == X86_OTHER && !displacement) {
			has_base = true;
		} else if (is_in_thread || (has_base && base != X86_OTHER)) {
			place->offset = (int32_t)((uint32_t)place->offset + (uint32_t)displacement);
			if (is.effect != X86_ADDRESS)
				return true;
		}
	}
	return false;
}

uint32_t x86_measure_prologue(struct cursor code, uint32_t *length)
{
	uint32_t size = 8;

	while (cursor_left(&code)) {
		struct x86_instruction is = x86_decode(&code);

		if (is.effect == X86_PUSH)
			size += 8;
		else if (x86_is(&is, X86_ADDRESS, X86_SP, X86_SP))
			size -= (uint32_t)is.value;
		else if (is.effect >= X86_STOP && is.effect <= X86_CALL_INDIRECT)
			break;
	}
	*length = (uint32_t)code.at;
	return size;
}
