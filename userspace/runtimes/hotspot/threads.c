#include "runtimes/hotspot/threads.h"

#include "base/text.h"
#include "runtimes/hotspot/jvm.h"

#include <stdio.h>

enum { MOST_THREADS = 65536, LARGEST_FIELDS = 65536, ARRAY_HEADER = 4 };
/* The u2 entries of a field before JDK 21, and from then on the flags that each add a number to its entry. */
enum { SLOT_NAME = 1, SLOT_LOW_OFFSET = 4, SLOT_HIGH_OFFSET, SLOTS, OFFSET_TAG_BITS = 2, OPTIONAL_ITEMS = 0x15 };

struct heap {
	struct jvm jvm;
	uint32_t thread_name, string_value, string_coder; /* offsets, or 0 */
	bool is_stale; /* a reference may lead to where an object used to be */
};

static bool is_named(const struct jvm *jvm, uint64_t class, uint32_t index, const char *name)
{
	AUTO_FREE char *text = jvm_pool_symbol(jvm, jvm_get(jvm, class, JVM_CLASS_POOL), index);

	return text && strcmp(text, name) == 0;
}

static uint32_t search_slots(const struct jvm *jvm, uint64_t class, struct cursor cursor, const char *name)
{
	for (const void *bytes; (bytes = cursor_take(&cursor, SLOTS * sizeof(uint16_t)));) {
		uint16_t slots[SLOTS];

		memcpy(slots, bytes, sizeof(slots));
		if (is_named(jvm, class, slots[SLOT_NAME], name))
			return ((uint32_t)slots[SLOT_HIGH_OFFSET] << 16 | slots[SLOT_LOW_OFFSET]) >> OFFSET_TAG_BITS;
	}
	return 0;
}

/* Two counts, then for each field its name, signature, offset, access flags and own flags. */
static uint32_t search_stream(const struct jvm *jvm, uint64_t class, struct cursor cursor, const char *name)
{
	uint32_t count = jvm_next_number(jvm, &cursor);

	for (jvm_next_number(jvm, &cursor); count-- && !cursor.failed;) {
		uint32_t numbers[5];

		for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
			numbers[i] = jvm_next_number(jvm, &cursor);
		if (is_named(jvm, class, numbers[0], name))
			return numbers[2];
		for (int i = __builtin_popcount(numbers[4] & OPTIONAL_ITEMS); i > 0; i--)
			jvm_next_number(jvm, &cursor);
	}
	return 0;
}

static uint32_t field_offset(const struct jvm *jvm, enum hotspot_field known_class, const char *name)
{
	bool has_slots = jvm_has(jvm, JVM_CLASS_FIELDS);
	uint64_t class = jvm_static(jvm, known_class);
	uint64_t array = jvm_get(jvm, class, has_slots ? JVM_CLASS_FIELDS : JVM_CLASS_FIELD_STREAM);
	AUTO_VEC struct byte_vec bytes = { 0 };

	if (!memory_append(jvm->memory, array + ARRAY_HEADER,
			   memory_number(jvm->memory, array, ARRAY_HEADER) << has_slots, LARGEST_FIELDS, &bytes))
		return 0;
	return (has_slots ? search_slots : search_stream)(jvm, class, cursor_over(bytes.items, bytes.len), name);
}

/* ZGC moves objects while references to them stay as they are. With generations, the address is above the colour. */
static uint64_t follow(struct heap *heap, uint64_t slot, bool is_in_heap)
{
	const struct jvm *jvm = &heap->jvm;
	uint32_t options = jvm->layout->options;

	if (is_in_heap && options & HOTSPOT_NARROW_OOPS) {
		uint64_t narrow = memory_number(jvm->memory, slot, 4);

		return narrow ? jvm_static(jvm, JVM_OOP_BASE) + (narrow << jvm_static(jvm, JVM_OOP_SHIFT) % 64) : 0;
	}
	uint64_t reference = jvm_word(jvm, slot);
	if (!(options & HOTSPOT_ZGC))
		return reference;
	if (options & HOTSPOT_ZGC_WITHOUT_GENERATIONS) {
		heap->is_stale = true;
		return reference;
	}
	heap->is_stale |=
		!!(reference & jvm_word(jvm, jvm_get(jvm, jvm_static(jvm, JVM_Z_GLOBALS), JVM_Z_LOAD_BAD_MASK)));
	return reference >> (__builtin_ctzll((reference & 0xf000) | 0x8000) + 1);
}

/* Before JDK 9 a String holds UTF-16, and since then either that or Latin-1. */
static char *read_string(struct heap *heap, uint64_t string)
{
	const struct jvm *jvm = &heap->jvm;
	uint32_t options = jvm->layout->options;
	uint64_t array = follow(heap, string + heap->string_value, true);
	uint64_t length_at = array + (options & HOTSPOT_COMPACT_HEADERS	 ? 8
				      : options & HOTSPOT_NARROW_CLASSES ? 12
									 : 16);
	bool is_wide = !heap->string_coder || memory_number(jvm->memory, string + heap->string_coder, 1);
	uint64_t bytes = memory_number(jvm->memory, length_at, 4) << !heap->string_coder;
	/* The JVMs that keep an nmethod's tables apart are the ones that no longer align an array's elements. */
	uint64_t start = jvm_has(jvm, JVM_NMETHOD_IMMUTABLE_DATA) ? length_at + 4 : (length_at + 11) & -8ULL;
	char units[512];

	bytes = bytes < sizeof(units) ? bytes : sizeof(units);
	return memory_read(jvm->memory, start, units, bytes) ? text_from_units(units, bytes >> is_wide, is_wide) : NULL;
}

static char *read_name(struct heap *heap, uint64_t thread)
{
	const struct jvm *jvm = &heap->jvm;
	uint64_t slot = thread + jvm_value(jvm, JVM_THREAD_OBJECT);
	uint64_t object = follow(heap, jvm_has(jvm, JVM_HANDLE_OBJECT) ? jvm_word(jvm, slot) : slot, false);

	return read_string(heap, follow(heap, object + heap->thread_name, true));
}

/* The collector may be at work. A name counts if it reads the same twice, and where that proves nothing, if it begins
 * with the kernel's name for the thread. The first thread never gets one of those. */
static void name_thread(struct heap heap, uint64_t thread, struct named_thread *named)
{
	AUTO_FREE char *first = read_name(&heap, thread);
	AUTO_FREE char *second = read_name(&heap, thread);

	if (first && second && strcmp(first, second) == 0 &&
	    (!heap.is_stale || strcmp(first, "main") == 0 ||
	     strncmp(first, named->comm, strnlen(named->comm, sizeof(named->comm))) == 0))
		snprintf(named->name, sizeof(named->name), "%s", first);
}

void hotspot_name_threads(const struct memory *memory, const struct runtime_process *process,
			  struct named_thread *threads, size_t count)
{
	struct memory_cache cache;
	const struct jvm jvm = { memory_cache_init(&cache, memory), &process->hotspot };
	struct heap heap = { { memory, jvm.layout },
			     field_offset(&jvm, JVM_THREAD_CLASS, "name"),
			     field_offset(&jvm, JVM_STRING_CLASS, "value"),
			     field_offset(&jvm, JVM_STRING_CLASS, "coder") };
	uint64_t list = jvm_static(&jvm, JVM_THREADS), items = jvm_get(&jvm, list, JVM_THREADS_ITEMS);
	uint64_t length = list ? jvm_get(&jvm, list, JVM_THREADS_LENGTH) : MOST_THREADS;
	uint64_t thread = list ? jvm_word(&jvm, items) : jvm_static(&jvm, JVM_FIRST_THREAD);
	AUTO_TABLE struct table wanted = TABLE(uint32_t, struct named_thread *);

	for (size_t i = 0; i < count && heap.thread_name && heap.string_value; i++)
		*(struct named_thread **)table_put(&wanted, &threads[i].own_tid, NULL) = &threads[i];
	for (uint64_t i = 1; i <= length && i <= MOST_THREADS && thread && wanted.len; i++) {
		uint32_t tid = (uint32_t)jvm_get(&jvm, jvm_get(&jvm, thread, JVM_THREAD_OS), JVM_OS_THREAD_ID);
		struct named_thread **named = table_get(&wanted, &tid);

		if (named)
			name_thread(heap, thread, *named);
		table_remove(&wanted, &tid);
		thread = list ? jvm_word(&jvm, items + i * 8) : jvm_get(&jvm, thread, JVM_THREAD_NEXT);
	}
}
