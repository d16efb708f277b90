#include "runtimes/python/heap.h"

#include "runtimes/python/code.h"

enum { MOST_ITEMS = 1 << 16 };

/* The entries follow a header and a table of indices. No header of CPython's declares this before 3.11. */
static struct items items_of_keys(const struct heap *heap, uint64_t keys, uint64_t values)
{
	struct items items = { .stride = 24, .values = values ? values + heap->at->values_items : 0 };

	if (heap->layout->minor <= 10) {
		uint64_t size = heap_word(heap, keys + 8);

		items.count = heap_word(heap, keys + 32);
		items.first_key = keys + 40 + size * (size <= 0xff ? 1 : size <= 0xffff ? 2 : 4) + 8;
	} else {
		bool has_hashes = !memory_number(heap->memory, keys + 10, 1);

		items.count = heap_word(heap, keys + 24);
		items.stride = has_hashes ? 24 : 16;
		items.first_key =
			keys + 32 + (1ULL << memory_number(heap->memory, keys + 9, 1) % 64) + items.stride - 16;
	}
	items.count = items.count <= MOST_ITEMS ? items.count : 0;
	return items;
}

struct items heap_items(const struct heap *heap, uint64_t dict)
{
	return items_of_keys(heap, heap_word(heap, dict + heap->at->dict_keys),
			     heap_word(heap, dict + heap->at->dict_values));
}

/* From 3.11 on, an instance has only the values until something asks for its dict. */
struct items heap_attributes(const struct heap *heap, uint64_t object)
{
	uint64_t type = heap_word(heap, object + heap->at->type), minor = heap->layout->minor;
	uint64_t place =
		minor <= 10 ? heap_word(heap, type + heap->at->type_dict_offset) : (uint64_t)heap->at->managed_dict;
	uint64_t dict = heap_word(heap, object + place);

	if (dict && !(dict & 1))
		return heap_items(heap, dict);
	return items_of_keys(heap, heap_word(heap, type + heap->at->type_keys),
			     minor == 11   ? heap_word(heap, object + place - 8)
			     : minor == 12 ? dict + 1
					   : object + heap->at->header_size);
}

uint64_t heap_value_at(const struct heap *heap, const struct items *items, uint64_t i)
{
	return heap_word(heap, items->values ? items->values + i * 8 : items->first_key + i * items->stride + 8);
}

uint64_t heap_find(const struct heap *heap, struct items items, const char *name)
{
	for (uint64_t i = 0; i < items.count && ++*heap->compared < HEAP_MOST_COMPARED; i++) {
		uint64_t key = heap_word(heap, items.first_key + i * items.stride);
		AUTO_FREE char *text = key && heap_word(heap, key + heap->layout->at.string_length) == strlen(name)
					       ? python_string_read(heap->layout, heap->memory, key)
					       : NULL;

		if (text && strcmp(text, name) == 0)
			return heap_value_at(heap, &items, i);
	}
	return 0;
}

uint32_t heap_small_integer(const struct heap *heap, uint64_t object)
{
	uint64_t size = heap_word(heap, object + heap->at->header_size);

	if (heap->layout->minor <= 11 ? size != 1 : size >> 3 != 1)
		return 0;
	return (uint32_t)memory_number(heap->memory, object + heap->at->header_size + 8, 4);
}

struct items heap_module(const struct heap *heap, uint64_t interpreter, const char *name)
{
	uint64_t module = heap_find(
		heap, heap_items(heap, heap_word(heap, interpreter + heap->layout->at.interpreter_modules)), name);

	return module ? heap_items(heap, heap_word(heap, module + heap->at->header_size)) : (struct items){ 0 };
}
