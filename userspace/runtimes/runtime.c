#include "runtimes/runtime.h"

#include "elf/elf_file.h"

const struct runtime *const runtime_table[RUNTIME_COUNT] = {
#define RUNTIME(name) &name##_runtime,
#include "bpf/runtimes/runtimes.def"
};

bool recognition_place(struct recognition *found, const struct elf_file *elf)
{
	vec_each (load, &elf->loads) {
		if (load->executable) {
			found->text_offset = load->offset;
			found->text_address = load->address;
			return true;
		}
	}
	return false;
}

bool runtime_add_range(struct runtime_process *process, enum runtime_kind jit, uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < RUNTIME_CODE_RANGES; i++) {
		if (!process->ranges[i].size) {
			process->ranges[i] = (struct code_range){ start, size, jit };
			return true;
		}
	}
	return false;
}
