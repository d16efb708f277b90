#include "runtimes/python/threads.h"

#include "base/text.h"
#include "runtimes/python/code.h"
#include "runtimes/python/heap.h"

#include <stdio.h>

enum { MOST_ATTRIBUTES = 256, MOST_INTERPRETERS = 64 };

static void name_from(const struct heap *heap, uint64_t dict, struct named_thread *threads, size_t count)
{
	struct items all = heap_items(heap, dict);

	for (uint64_t i = 0; i < all.count && ++*heap->compared < HEAP_MOST_COMPARED; i++) {
		uint64_t object = heap_value_at(heap, &all, i);
		struct items attributes = object ? heap_attributes(heap, object) : (struct items){ 0 };
		uint32_t id = attributes.count <= MOST_ATTRIBUTES
				      ? heap_small_integer(heap, heap_find(heap, attributes, "_native_id"))
				      : 0;

		for (struct named_thread *thread = threads; id && thread < threads + count; thread++) {
			AUTO_FREE char *name = thread->own_tid == id
						       ? python_string_read(heap->layout, heap->memory,
									    heap_find(heap, attributes, "_name"))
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
	uint64_t interpreter = heap_word(&heap, process->python.runtime + layout->at.runtime_interpreters);
	for (int i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
		struct items globals = heap_module(&heap, interpreter, "threading");

		if (globals.count) {
			/* A thread that is starting is in the first. */
			name_from(&heap, heap_find(&heap, globals, "_limbo"), threads, count);
			name_from(&heap, heap_find(&heap, globals, "_active"), threads, count);
		}
		interpreter = heap_word(&heap, interpreter + layout->at.interpreter_next);
	}
}
