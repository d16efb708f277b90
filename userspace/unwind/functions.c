#include "unwind/functions.h"

#include "unwind/cfi.h"

struct function_ranges function_ranges_read(struct elf_file *elf)
{
	struct function_ranges ranges = { 0 };
	AUTO_CFI struct cfi cfi;

	cfi_read(&cfi, elf, elf, CFI_EH_FRAME);
	vec_reserve(&ranges, cfi.fdes.len);
	vec_each (fde, &cfi.fdes)
		vec_push(&ranges, (struct function_range){ fde->start, fde->size });
	return ranges;
}

static int compare_range(const void *key, const void *item)
{
	uint64_t offset = *(const uint64_t *)key;
	const struct function_range *range = item;

	return offset < range->start ? -1 : offset - range->start >= range->size;
}

const struct function_range *function_ranges_find(const struct function_ranges *ranges, uint64_t offset)
{
	return ranges->len ? bsearch(&offset, ranges->items, ranges->len, sizeof(*ranges->items), compare_range) : NULL;
}
