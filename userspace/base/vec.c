#include "base/vec.h"

#include "base/memory.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t grown = *capacity + *capacity / 2 + 4;

	grown = grown > needed ? grown : needed;
	items = mem_resize(items, grown, item_size);
	*capacity = grown;
	return items;
}
