#include "unwind/cfi.h"

#include "arch/arch.h"
#include "base/sort.h"
#include "unwind/cfi_frame.h"

#include <dwarf.h>

#define FORMAT_BITS 0x0f

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_uleb128:
		return cursor_uleb(cursor);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

uint64_t cfi_read_address(struct cursor *cursor, uint8_t encoding, uint64_t base)
{
	uint64_t here = base + cursor->at, value = read_encoded(cursor, encoding);

	if ((encoding & ~FORMAT_BITS) == DW_EH_PE_pcrel)
		return here + value;
	if (encoding & ~FORMAT_BITS)
		cursor_fail(cursor);
	return value;
}

/* .eh_frame_hdr gives the start of .eh_frame but not its size. Some linkers end it with no terminator, so the count
 * of FDEs has to serve. */
static struct elf_bytes find_by_header(struct elf_file *elf, uint64_t at, uint64_t *fde_count)
{
	AUTO_BYTES struct elf_bytes bytes = elf_bytes_at(elf, at, 32);
	struct cursor header = elf_bytes_cursor(&bytes);
	uint8_t version = cursor_u8(&header), address_encoding = cursor_u8(&header),
		count_encoding = cursor_u8(&header);

	cursor_u8(&header);
	uint64_t address = cfi_read_address(&header, address_encoding, bytes.address);

	if (header.failed || version != 1)
		return (struct elf_bytes){ 0 };
	uint64_t count = read_encoded(&header, count_encoding);

	if (!header.failed)
		*fde_count = count;
	return elf_bytes_at(elf, address, UINT64_MAX);
}

/* A static program with neither sections nor a header still begins its .eh_frame with the CIE of the start-up code. */
static struct elf_bytes find_by_content(struct elf_file *elf)
{
	if (arch_of(elf) != arch_of_host())
		return (struct elf_bytes){ 0 };
	const struct cfi_reader *reader = arch_native.cfi;

	vec_each (load, &elf->loads) {
		uint64_t address =
			elf_bytes_search(elf, load, load->address, reader->first_cie, sizeof(reader->first_cie));

		if (address)
			return elf_bytes_at(elf, address, UINT64_MAX);
	}
	return (struct elf_bytes){ 0 };
}

static struct elf_bytes find_eh_frame(struct elf_file *elf, uint64_t *fde_count)
{
	const struct elf_section *section = elf_file_section(elf, ".eh_frame");
	const Elf64_Phdr *header = elf_file_segment(elf, PT_GNU_EH_FRAME);

	if (section)
		return elf_bytes_of_section(elf, section);
	if (header && header->p_vaddr)
		return find_by_header(elf, header->p_vaddr, fde_count);
	return elf_file_has_sections(elf) ? (struct elf_bytes){ 0 } : find_by_content(elf);
}

static bool read_augmentation(struct cursor *entry, const char *letters, struct cfi_cie *cie)
{
	if (*letters != 'z')
		return !*letters;
	struct cursor data = cursor_split(entry, cursor_uleb(entry));

	cie->has_augmentation_data = true;
	while (*++letters) {
		if (*letters == 'R')
			cie->address_encoding = cursor_u8(&data);
		else if (*letters == 'P')
			read_encoded(&data, cursor_u8(&data));
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'S')
			cie->is_signal = true;
		else if (*letters != 'B' && *letters != 'G') /* arm64's second key, and its tagged stacks */
			return false;
	}
	return !data.failed;
}

static bool read_cie(struct cfi *cfi, struct cursor *entry, size_t at)
{
	struct cfi_cie cie = { .at = (uint32_t)at };
	uint8_t version = cursor_u8(entry);
	const char *augmentation = cursor_string(entry);

	if (version != 1 && version != 3 && version != 4)
		return false;
	if (version == 4 && cursor_u16(entry) != 8) /* 8-byte addresses, and no segment selector */
		return false;
	cie.code_factor = cursor_uleb(entry);
	cie.data_factor = cursor_sleb(entry);
	cie.return_column = version == 1 ? cursor_u8(entry) : cursor_uleb(entry);
	if (!read_augmentation(entry, augmentation, &cie) || entry->failed)
		return false;
	cie.program = cursor_split(entry, cursor_left(entry));
	vec_push(&cfi->cies, cie);
	return true;
}

static int compare_cie(const void *at, const void *cie)
{
	return COMPARE(*(const uint64_t *)at, ((const struct cfi_cie *)cie)->at);
}

static bool read_fde(struct cfi *cfi, struct elf_file *elf, struct cursor *entry, uint64_t cie_at)
{
	const struct cfi_cie *cie =
		cfi->cies.len ? bsearch(&cie_at, cfi->cies.items, cfi->cies.len, sizeof(*cie), compare_cie) : NULL;

	if (!cie)
		return false;
	uint64_t address = cfi_read_address(entry, cie->address_encoding, cfi->bytes.address);
	uint64_t size = read_encoded(entry, cie->address_encoding);

	if (cie->has_augmentation_data)
		cursor_take(entry, cursor_uleb(entry));
	if (entry->failed)
		return false;
	struct cfi_fde fde = {
		.size = (uint32_t)size,
		.cie = (uint32_t)(cie - cfi->cies.items),
		.program_at = (uint32_t)entry->at,
		.program_size = (uint32_t)cursor_left(entry),
	};

	/* Linkers leave the FDEs of discarded functions behind, with no size or at address 0. */
	if (size && address && elf_file_code_offset(elf, address, size, &fde.start))
		vec_push(&cfi->fdes, fde);
	return true;
}

static void read_entries(struct cfi *cfi, struct elf_file *elf, enum cfi_section kind, uint64_t fdes_left)
{
	struct cursor section = elf_bytes_cursor(&cfi->bytes);

	while (cursor_left(&section) && fdes_left) {
		size_t at = section.at;
		uint64_t length = cursor_u32(&section);
		bool wide = length == UINT32_MAX;

		if (wide)
			length = cursor_u64(&section);
		if (!length)
			return;
		size_t id_at = section.at;

		if (!cursor_take(&section, length)) {
			cfi->damaged++;
			return;
		}
		/* Positions still count from the start of the section, as relative addresses need. */
		struct cursor entry = { .data = section.data, .size = section.at, .at = id_at };
		uint64_t id = cursor_uint(&entry, wide && kind == CFI_DEBUG_FRAME ? 8 : 4);

		if (kind == CFI_EH_FRAME ? id == 0 : id == (wide ? UINT64_MAX : UINT32_MAX)) {
			cfi->damaged += !read_cie(cfi, &entry, at);
		} else {
			cfi->damaged += !read_fde(cfi, elf, &entry, kind == CFI_EH_FRAME ? id_at - id : id);
			fdes_left--;
		}
	}
}

static int compare_fdes(const void *left, const void *right)
{
	const struct cfi_fde *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->program_at, b->program_at);
}

/* Of FDEs that overlap, as those of folded functions do, the later one wins from its start. */
static void sort_fdes(struct cfi *cfi)
{
	size_t kept = 0;

	vec_sort_by(&cfi->fdes, start, compare_fdes);
	for (size_t i = 0; i < cfi->fdes.len; i++) {
		struct cfi_fde fde = cfi->fdes.items[i];

		if (i + 1 < cfi->fdes.len && fde.size > cfi->fdes.items[i + 1].start - fde.start)
			fde.size = cfi->fdes.items[i + 1].start - fde.start;
		if (fde.size)
			cfi->fdes.items[kept++] = fde;
	}
	cfi->fdes.len = kept;
}

void cfi_read(struct cfi *cfi, struct elf_file *elf, struct elf_file *holder, enum cfi_section section)
{
	uint64_t fde_count = UINT64_MAX;

	*cfi = (struct cfi){ 0 };
	cfi->bytes = section == CFI_EH_FRAME ? find_eh_frame(elf, &fde_count)
					     : elf_bytes_of_section(holder, elf_file_debug_section(holder, "frame"));
	read_entries(cfi, elf, section, fde_count);
	sort_fdes(cfi);
}

void cfi_deinit(struct cfi *cfi)
{
	elf_bytes_deinit(&cfi->bytes);
	vec_free(&cfi->cies);
	vec_free(&cfi->fdes);
}
