#include "runtimes/python/threads.h"

#include "base/text.h"
#include "runtimes/python/code.h"
#include "runtimes/python/interpreter.h"

#include <stdio.h>

enum { MOST_ITEMS = 1 << 16, MOST_ATTRIBUTES = 256, MOST_INTERPRETERS = 64, MOST_COMPARED = 1 << 18 };

struct heap {
	const struct memory *memory;
	const struct python_layout *layout;
	const struct python_objects *at;
	size_t *compared; /* keys so far, which bounds the time that a hostile heap can take */
};

/* A dict's entries. `values` is 0 unless those are kept apart, as an instance's are. */
struct items {
	uint64_t first_key, stride, count, values;
};

static uint64_t word(const struct heap *heap, uint64_t address)
{
	return memory_number(heap->memory, address, 8);
}

/* The entries follow a header and a table of indices. No header of CPython's declares this before 3.11. */
static struct items items_of_keys(const struct heap *heap, uint64_t keys, uint64_t values)
{
	struct items items = { .stride = 24, .values = values ? values + heap->at->values_items : 0 };

	if (heap->layout->minor <= 10) {
		uint64_t size = word(heap, keys + 8);

		items.count = word(heap, keys + 32);
		items.first_key = keys + 40 + size * (size <= 0xff ? 1 : size <= 0xffff ? 2 : 4) + 8;
	} else {
		bool has_hashes = !memory_number(heap->memory, keys + 10, 1);

		items.count = word(heap, keys + 24);
		items.stride = has_hashes ? 24 : 16;
		items.first_key =
			keys + 32 + (1ULL << memory_number(heap->memory, keys + 9, 1) % 64) + items.stride - 16;
	}
	items.count = items.count <= MOST_ITEMS ? items.count : 0;
	return items;
}

static struct items items_of_dict(const struct heap *heap, uint64_t dict)
{
	return items_of_keys(heap, word(heap, dict + heap->at->dict_keys), word(heap, dict + heap->at->dict_values));
}

/* From 3.11 on, an instance has only the values until something asks for its dict. */
static struct items attributes_of(const struct heap *heap, uint64_t object)
{
	uint64_t type = word(heap, object + heap->at->type), minor = heap->layout->minor;
	uint64_t place = minor <= 10 ? word(heap, type + heap->at->type_dict_offset) : (uint64_t)heap->at->managed_dict;
	uint64_t dict = word(heap, object + place);

	if (dict && !(dict & 1))
		return items_of_dict(heap, dict);
	return items_of_keys(heap, word(heap, type + heap->at->type_keys),
			     minor == 11   ? word(heap, object + place - 8)
			     : minor == 12 ? dict + 1
					   : object + heap->at->header_size);
}

static uint64_t value_at(const struct heap *heap, const struct items *items, uint64_t i)
{
	return word(heap, items->values ? items->values + i * 8 : items->first_key + i * items->stride + 8);
}

static uint64_t find(const struct heap *heap, struct items items, const char *name)
{
	for (uint64_t i = 0; i < items.count && ++*heap->compared < MOST_COMPARED; i++) {
		uint64_t key = word(heap, items.first_key + i * items.stride);
		AUTO_FREE char *text = key && word(heap, key + heap->layout->at.string_length) == strlen(name)
					       ? python_string_read(heap->layout, heap->memory, key)
					       : NULL;

		if (text && strcmp(text, name) == 0)
			return value_at(heap, &items, i);
	}
	return 0;
}

/* 0 unless it is a positive integer of one digit, as every thread's ID is. */
static uint32_t small_integer(const struct heap *heap, uint64_t object)
{
	uint64_t size = word(heap, object + heap->at->header_size);

	if (heap->layout->minor <= 11 ? size != 1 : size >> 3 != 1)
		return 0;
	return (uint32_t)memory_number(heap->memory, object + heap->at->header_size + 8, 4);
}

static void name_from(const struct heap *heap, uint64_t dict, struct named_thread *threads, size_t count)
{
	struct items all = items_of_dict(heap, dict);

	for (uint64_t i = 0; i < all.count && ++*heap->compared < MOST_COMPARED; i++) {
		uint64_t object = value_at(heap, &all, i);
		struct items attributes = object ? attributes_of(heap, object) : (struct items){ 0 };
		uint32_t id = attributes.count <= MOST_ATTRIBUTES
				      ? small_integer(heap, find(heap, attributes, "_native_id"))
				      : 0;

		for (struct named_thread *thread = threads; id && thread < threads + count; thread++) {
			AUTO_FREE char *name = thread->own_tid == id
						       ? python_string_read(heap->layout, heap->memory,
									    find(heap, attributes, "_name"))
						       : NULL;

			/* Those two say less than the kernel's name. Nor has the first until the module is imported. */
			if (name && strcmp(name, "MainThread") != 0 && !text_starts_with(name, "Dummy-"))
				snprintf(thread->name, sizeof(thread->name), "%s", name);
		}
	}
}

void python_name_threads(const struct memory *memory, const struct runtime_process *process,
			 struct named_thread *threads, size_t count)
{
	const struct python_layout *layout = &process->python.layout;
	const struct python_row *row = python_row_of(layout->minor, layout->is_free_threaded);
	struct memory_cache cache;

	if (!row || (count == 1 && threads->tid == threads->pid))
		return;
	struct heap heap = { memory_cache_init(&cache, memory), layout, &row->objects, &(size_t){ 0 } };
	uint64_t interpreter = word(&heap, process->python.runtime + layout->at.runtime_interpreters);
	for (int i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
		uint64_t module =
			find(&heap, items_of_dict(&heap, word(&heap, interpreter + layout->at.interpreter_modules)),
			     "threading");

		if (module) {
			struct items globals = items_of_dict(&heap, word(&heap, module + row->objects.header_size));

			/* A thread that is starting is in the first. */
			name_from(&heap, find(&heap, globals, "_limbo"), threads, count);
			name_from(&heap, find(&heap, globals, "_active"), threads, count);
		}
		interpreter = word(&heap, interpreter + layout->at.interpreter_next);
	}
}
