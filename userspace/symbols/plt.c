#include "symbols/plt.h"

#include "arch/arch.h"
#include "base/table.h"
#include "base/text.h"
#include "elf/symbols.h"

#define RELOCATIONS_MAX (8 << 20)
#define BATCH_COUNT 2048

struct slot {
	uint64_t symbol, resolver;
};

struct plt {
	struct elf_file *elf;
	const struct arch *arch; /* or NULL */
	struct table slots; /* from an address to its struct slot */
	/* Most stubs use .rela.plt. The other relocations, which can be millions, are read only if one does not. */
	bool has_read_own, has_read_others;
	struct section symbols, names;
};

struct plt *plt_create(struct elf_file *elf)
{
	struct plt *plt = mem_alloc(sizeof(*plt));

	plt->elf = elf;
	plt->arch = arch_of(elf);
	plt->slots = TABLE(uint64_t, struct slot);
	return plt;
}

void plt_destroy(struct plt *plt)
{
	if (!plt)
		return;
	table_deinit(&plt->slots);
	section_deinit(&plt->symbols);
	section_deinit(&plt->names);
	free(plt);
}

static void read_relocations(struct plt *plt, const struct elf_section *section)
{
	AUTO_FREE Elf64_Rela *batch = mem_array(BATCH_COUNT, sizeof(*batch));
	uint64_t total = section ? section->header.sh_size / sizeof(*batch) : 0;

	for (uint64_t first = 0; first < total && first < RELOCATIONS_MAX; first += BATCH_COUNT) {
		size_t count = total - first < BATCH_COUNT ? total - first : BATCH_COUNT;

		if (!elf_file_read(plt->elf, section->header.sh_offset + first * sizeof(*batch), batch,
				   count * sizeof(*batch)))
			return;
		for (const Elf64_Rela *item = batch; item < batch + count; item++) {
			uint32_t type = ELF64_R_TYPE(item->r_info);
			bool is_indirect = type == plt->arch->indirect;

			if (is_indirect || type == plt->arch->jump_slot || type == plt->arch->global_data)
				*(struct slot *)table_put(&plt->slots, &item->r_offset, NULL) =
					(struct slot){ ELF64_R_SYM(item->r_info),
						       is_indirect ? (uint64_t)item->r_addend : 0 };
		}
	}
}

static const struct slot *find_slot(struct plt *plt, uint64_t address)
{
	if (!plt->has_read_own) {
		plt->has_read_own = true;
		read_relocations(plt, elf_file_section(plt->elf, ".rela.plt"));
		section_init(&plt->symbols, plt->elf, elf_file_section(plt->elf, ".dynsym"));
		section_init(&plt->names, plt->elf, elf_file_section(plt->elf, ".dynstr"));
	}
	if (!table_get(&plt->slots, &address) && !plt->has_read_others) {
		plt->has_read_others = true;
		read_relocations(plt, elf_file_section(plt->elf, ".rela.dyn"));
	}
	return table_get(&plt->slots, &address);
}

static const struct slot *slot_of(struct plt *plt, struct stub stub)
{
	const struct elf_section *own = elf_file_section(plt->elf, ".rela.plt");
	Elf64_Rela item;

	if (stub.kind == STUB_BY_SLOT)
		return find_slot(plt, stub.value);
	if (stub.kind == STUB_BY_INDEX && own && stub.value < own->header.sh_size / sizeof(item) &&
	    elf_file_read(plt->elf, own->header.sh_offset + stub.value * sizeof(item), &item, sizeof(item)))
		return find_slot(plt, item.r_offset);
	return NULL;
}

static struct stub stub_at(struct elf_file *elf, uint64_t address)
{
	uint8_t code[3 * ARCH_STUB_SIZE_MAX];

	vec_each (section, &elf->sections) {
		uint64_t place = address - section->header.sh_addr;

		if (place >= section->header.sh_size || section->header.sh_type != SHT_PROGBITS ||
		    !(text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0))
			continue;
		place -= place < ARCH_STUB_SIZE_MAX ? place : place % ARCH_STUB_SIZE_MAX + ARCH_STUB_SIZE_MAX;
		size_t size =
			section->header.sh_size - place < sizeof(code) ? section->header.sh_size - place : sizeof(code);
		if (elf_file_read(elf, section->header.sh_offset + place, code, size))
			return arch_of(elf)->decode_stub(cursor_over(code, size), section->header.sh_addr + place,
							 address);
	}
	return (struct stub){ STUB_UNKNOWN };
}

bool plt_find(struct plt *plt, uint64_t address, struct plt_target *target)
{
	struct stub stub = plt->arch ? stub_at(plt->elf, address) : (struct stub){ STUB_UNKNOWN };
	const struct slot *slot = stub.kind == STUB_UNKNOWN ? NULL : slot_of(plt, stub);

	if (!slot)
		return false;
	struct cursor entry = section_read(&plt->symbols, slot->symbol * sizeof(Elf64_Sym), sizeof(Elf64_Sym));
	uint32_t name = elf_symbol_read(plt->elf, &entry).name;
	*target = (struct plt_target){ name ? section_string(&plt->names, name) : NULL, slot->resolver };
	return true;
}

size_t plt_memory(const struct plt *plt)
{
	return 40 * plt->slots.capacity + plt->symbols.loaded + plt->names.loaded;
}
