#include "arch/arch.h"

#include <link.h>

#define ARCH(name) extern const struct arch name##_arch;
#include "arch/arches.def"

static const struct arch *const arches[] = {
#define ARCH(name) &name##_arch,
#include "arch/arches.def"
};

/* Our own file's header, which the linker provides. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

static const struct arch *find(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_LEN(arches); i++)
		if (arches[i]->machine == machine)
			return arches[i];
	return NULL;
}

const struct arch *arch_of(const struct elf_file *elf)
{
	return elf_file_is_wide(elf) ? find(elf->header.e_machine) : NULL;
}

const struct arch *arch_of_host(void)
{
	return find(own_header.e_machine);
}

static bool holds_any(const char *function, const char *const *parts)
{
	for (; parts && *parts; parts++)
		if (strstr(function, *parts))
			return true;
	return false;
}

bool arch_is_probe_trap(const char *function)
{
	return holds_any(function, arch_native.probe_traps);
}

bool arch_is_interrupt_entry(const char *function)
{
	return holds_any(function, arch_native.interrupt_entries);
}
