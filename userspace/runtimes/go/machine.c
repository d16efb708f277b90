#include "runtimes/go/machine.h"

#define ARCH(name) extern const struct go_machine name##_go;
#include "arch/arches.def"

const struct go_machine *go_machine_of(const struct elf_file *elf)
{
	static const struct go_machine *const machines[] = {
#define ARCH(name) &name##_go,
#include "arch/arches.def"
	};

	for (size_t i = 0; i < ARRAY_LEN(machines) && arch_of(elf); i++)
		if (machines[i]->machine == elf->header.e_machine)
			return machines[i];
	return NULL;
}
