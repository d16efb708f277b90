#include "runtimes/hotspot/attach.h"

#include "base/text.h"
#include "runtimes/hotspot/tables.h"

#include <sys/param.h>

enum { MOST_CODELETS = 1024, MOST_FLAGS = 4096, LARGEST_COUNTERS = 2 << 20 };

static void widen(struct hotspot_span *span, uint64_t start, uint64_t size)
{
	uint64_t end = span->size ? MAX(span->start + span->size, start + size) : start + size;

	span->start = span->size ? MIN(span->start, start) : start;
	span->size = end - span->start;
}

/* Returns the span of them all. */
static struct hotspot_span find_heaps(const struct jvm *jvm, struct hotspot_heap *heaps)
{
	uint64_t list = jvm_static(jvm, JVM_HEAPS), count = list ? jvm_get(jvm, list, JVM_LIST_LENGTH) : 1;
	struct hotspot_span all = { 0 };

	for (uint64_t i = 0; i < count && count <= HOTSPOT_HEAPS; i++) {
		uint64_t heap = list ? jvm_word(jvm, jvm_get(jvm, list, JVM_LIST_ITEMS) + i * 8)
				     : jvm_static(jvm, JVM_ONLY_HEAP);
		uint64_t space = heap + jvm_value(jvm, JVM_HEAP_MEMORY), start = jvm_get(jvm, space, JVM_SPACE_START);

		heaps[i] = (struct hotspot_heap){ { start, jvm_get(jvm, space, JVM_SPACE_END) - start },
						  jvm_get(jvm, heap + jvm_value(jvm, JVM_HEAP_MAP), JVM_SPACE_START),
						  jvm_get(jvm, heap, JVM_HEAP_SHIFT) };
		widen(&all, start, heaps[i].code.size);
	}
	return all;
}

/* False until all of it is generated. In JDK 8 it ends with the last bytecode, and later with the entries after
 * deoptimisation. */
static bool find_interpreter(const struct jvm *jvm, struct hotspot_process *layout)
{
	uint64_t queue = jvm_static(jvm, JVM_INTERPRETER);
	struct hotspot_span all = { jvm_get(jvm, queue, JVM_QUEUE_START), jvm_get(jvm, queue, JVM_QUEUE_USED) };
	uint64_t codelet = all.start;
	bool has_last_bytecode = false;

	layout->interpreter = all;
	memset(layout->resumptions, 0, sizeof(layout->resumptions));
	for (int i = 0; i < MOST_CODELETS && hotspot_spans(&all, codelet); i++) {
		uint64_t size = jvm_get(jvm, codelet, JVM_CODELET_SIZE);
		char name[64];

		memory_string(jvm->memory, jvm_get(jvm, codelet, JVM_CODELET_NAME), name, sizeof(name));
		if (text_ends_with(name, "return entry points"))
			widen(&layout->resumptions[0], codelet, size);
		else if (strcmp(name, "deoptimization entry points") == 0)
			widen(&layout->resumptions[1], codelet, size);
		has_last_bytecode |= strcmp(name, "_shouldnotreachhere") == 0;
		codelet += size;
	}
	return has_last_bytecode && layout->resumptions[0].size && layout->resumptions[1].size;
}

static uint32_t read_options(const struct jvm *jvm)
{
	static const struct {
		const char *name;
		bool value;
		enum hotspot_option option;
	} flags[] = {
		{ "UseCompressedOops", true, HOTSPOT_NARROW_OOPS },
		{ "UseCompressedClassPointers", true, HOTSPOT_NARROW_CLASSES },
		{ "UseCompactObjectHeaders", true, HOTSPOT_COMPACT_HEADERS },
		{ "UseZGC", true, HOTSPOT_ZGC },
		{ "ZGenerational", false, HOTSPOT_ZGC_WITHOUT_GENERATIONS },
	};
	uint64_t flag = jvm_static(jvm, JVM_FLAGS), count = jvm_static(jvm, JVM_FLAG_COUNT);
	uint32_t options = jvm_has(jvm, JVM_Z_LOAD_BAD_MASK) ? 0 : HOTSPOT_ZGC_WITHOUT_GENERATIONS;

	for (uint64_t i = 0; i < MIN(count, MOST_FLAGS); i++, flag += jvm_value(jvm, JVM_FLAG)) {
		char name[32];

		memory_string(jvm->memory, jvm_get(jvm, flag, JVM_FLAG_NAME), name, sizeof(name));
		for (size_t j = 0; j < ARRAY_LEN(flags); j++) {
			if (strcmp(name, flags[j].name) == 0 &&
			    memory_number(jvm->memory, jvm_get(jvm, flag, JVM_FLAG_VALUE), 1) == flags[j].value)
				options |= flags[j].option;
		}
	}
	return options;
}

/* The number of unloaded classes is among the counters that jstat reads. A counter's name is followed by its value. */
static uint64_t find_unloadings(const struct jvm *jvm)
{
	static const char name[] = "java.cls.unloadedClasses";
	uint64_t start = jvm_static(jvm, JVM_COUNTERS);
	AUTO_VEC struct byte_vec counters = { 0 };

	if (!memory_append(jvm->memory, start, jvm_static(jvm, JVM_COUNTERS_END) - start, LARGEST_COUNTERS, &counters))
		return 0;
	const char *found = memmem(counters.items, counters.len, name, sizeof(name));
	return found ? roundup(start + (uint64_t)(found - counters.items) + sizeof(name), 8) : 0;
}

static bool fits_walker(const struct jvm *jvm)
{
	return jvm_value(jvm, JVM_HEAP_BLOCK) + jvm_value(jvm, JVM_NMETHOD) < HOTSPOT_HEADER_BYTES &&
	       jvm_value(jvm, JVM_CONST_METHOD) < HOTSPOT_HEADER_BYTES &&
	       jvm_has(jvm, JVM_NMETHOD_DEPENDENCIES) != jvm_has(jvm, JVM_NMETHOD_IMMUTABLE_SIZE) &&
	       (jvm_has(jvm, JVM_NMETHOD_METADATA) ||
		(jvm_has(jvm, JVM_BLOB_MUTABLE_DATA) && jvm_has(jvm, JVM_BLOB_RELOCATION_SIZE)));
}

enum attachment hotspot_attach(const struct memory *memory, struct runtime_process *process, const char **refusal)
{
	struct memory_cache cache;
	struct hotspot_process *layout = &process->hotspot;
	struct jvm jvm = { memory_cache_init(&cache, memory), layout };

	if (!jvm_word(&jvm, layout->bias + layout->symbols[HOTSPOT_STRUCTS]))
		return ATTACH_LATER;
	/* They are most of the work, and every sample in generated code is copied while it lasts. */
	layout->has_tables = layout->has_tables || (hotspot_read_tables(jvm.memory, layout) && fits_walker(&jvm));
	if (!layout->has_tables) {
		/* Reads fail too when a process has ended. */
		if (!memory_number(memory, layout->bias + layout->symbols[HOTSPOT_STRUCTS], 8))
			return ATTACH_LATER;
		*refusal = "is a JVM whose structures flametap does not know, so only a perf map can name its methods";
		return ATTACH_NEVER;
	}
	struct hotspot_span code = find_heaps(&jvm, layout->heaps);
	layout->call_stub_return = jvm_static(&jvm, JVM_CALL_STUB_RETURN);
	if (!code.size || !layout->call_stub_return || !find_interpreter(&jvm, layout))
		return ATTACH_LATER;
	layout->options = read_options(&jvm);
	process->epoch_address = find_unloadings(&jvm);
	return runtime_add_range(process, RUNTIME_hotspot, code.start, code.size) ? ATTACHED : ATTACH_NEVER;
}
