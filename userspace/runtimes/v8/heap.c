#include "runtimes/v8/heap.h"

#include "base/memory.h"
#include "base/text.h"

#include <sys/param.h>

enum { LARGEST_ARRAY = 16 << 20, LONGEST_NAME = 1024, MOST_PIECES = 1 << 16, PIECE_UNITS = 32 << 10 };
/* The bits of a string's type. */
enum { SEQUENTIAL, CONS, EXTERNAL, SLICED, THIN = 5, FORM = 7, ONE_BYTE = 8, UNCACHED = 16 };

int heap_type(const struct v8_heap *heap, uint64_t object)
{
	uint64_t map = object % 8 == 1 ? heap_word(heap, object, 0) : 0;
	uint16_t type;

	/* An object that has been moved begins with its new address, and is otherwise intact. */
	map = map % 8 ? map : heap_word(heap, map + 1, 0);
	return map % 8 == 1 && memory_read(heap->memory, map - 1 + heap->layout->at[V8_MAP_TYPE], &type, sizeof(type))
		       ? type
		       : -1;
}

static uint32_t length_of(const struct v8_heap *heap, uint64_t array)
{
	return (uint32_t)v8_number(heap_field(heap, array, V8_ARRAY_LENGTH));
}

uint64_t heap_element(const struct v8_heap *heap, uint64_t array, int64_t index)
{
	return (uint64_t)index < length_of(heap, array)
		       ? heap_word(heap, array, heap->layout->at[V8_ARRAY_START] + index * 8) & ~2ULL
		       : 0;
}

bool heap_bytes(const struct v8_heap *heap, uint64_t array, struct byte_vec *bytes)
{
	return (heap_is(heap, array, V8_TYPE_POSITIONS) || heap_is(heap, array, V8_TYPE_BYTES)) &&
	       memory_append(heap->memory, array - 1 + heap->layout->at[V8_ARRAY_START], length_of(heap, array),
			     LARGEST_ARRAY, bytes);
}

bool heap_bytes_match(const struct v8_heap *heap, const struct byte_vec *bytes, const struct v8_head *head)
{
	struct cursor then = cursor_over(head->bytes, sizeof(head->bytes));

	if (!cursor_u64(&then))
		return true;
	cursor_seek(&then, (uint64_t)heap->layout->at[V8_ARRAY_LENGTH]);
	uint32_t length = (uint32_t)v8_number(cursor_u64(&then));

	cursor_seek(&then, (uint64_t)heap->layout->at[V8_ARRAY_START]);
	return length == bytes->len &&
	       (!length || memcmp(bytes->items, then.data + then.at, MIN(length, cursor_left(&then))) == 0);
}

struct slice {
	uint64_t string;
	uint32_t start, count;
};

struct slices VEC(struct slice);

static uint32_t string_length(const struct v8_heap *heap, uint64_t string)
{
	return (uint32_t)heap_field(heap, string, V8_STRING_LENGTH);
}

/* Adds what the slice is made of, last part first. */
static bool divide(const struct v8_heap *heap, struct slice slice, int form, struct slices *slices)
{
	if (form == CONS) {
		uint64_t first = heap_field(heap, slice.string, V8_STRING_FIRST);
		uint32_t length = string_length(heap, first), skipped = MIN(slice.start, length);
		uint32_t count = MIN(slice.count, length - skipped);

		vec_push(slices, { heap_field(heap, slice.string, V8_STRING_SECOND), slice.start - skipped,
				   slice.count - count });
		vec_push(slices, { first, skipped, count });
	} else if (form == SLICED) {
		vec_push(slices, { heap_field(heap, slice.string, V8_STRING_PARENT),
				   slice.start + (uint32_t)v8_number(heap_field(heap, slice.string, V8_STRING_OFFSET)),
				   slice.count });
	} else {
		vec_push(slices, { heap_field(heap, slice.string, V8_STRING_ACTUAL), slice.start, slice.count });
	}
	return form == CONS || form == SLICED || form == THIN;
}

static bool take_flat(const struct v8_heap *heap, struct slice slice, int type, heap_text_taker *take, void *context)
{
	bool is_wide = !(type & ONE_BYTE);
	uint64_t text = (type & FORM) == SEQUENTIAL ? slice.string - 1 + heap->layout->at[V8_STRING_START]
			: type & UNCACHED	    ? 0
					  : heap_word(heap, slice.string, heap->layout->at[V8_STRING_RESOURCE] + 8);
	AUTO_VEC struct byte_vec units = { 0 };

	for (uint64_t done = 0, count; done < slice.count; done += count) {
		count = MIN(slice.count - done, PIECE_UNITS);
		units.len = 0;
		if (!text || !memory_append(heap->memory, text + ((slice.start + done) << is_wide), count << is_wide,
					    SIZE_MAX, &units))
			return false;
		take(context, units.items, count, is_wide);
	}
	return true;
}

static bool take_slices(const struct v8_heap *heap, struct slice whole, heap_text_taker *take, void *context)
{
	AUTO_VEC struct slices slices = { 0 };

	vec_push(&slices, whole);
	for (int pieces = 0; slices.len && pieces < MOST_PIECES; pieces++) {
		struct slice slice = slices.items[--slices.len];
		int type = heap_type(heap, slice.string), form = type & FORM;

		if (type < 0 || type >= heap->layout->at[V8_FIRST_NON_STRING] ||
		    (uint64_t)slice.start + slice.count > string_length(heap, slice.string))
			return false;
		if (slice.count &&
		    !(form == SEQUENTIAL || form == EXTERNAL ? take_flat(heap, slice, type, take, context)
							     : divide(heap, slice, form, &slices)))
			return false;
	}
	return !slices.len;
}

bool heap_string_each(const struct v8_heap *heap, uint64_t string, uint32_t limit, heap_text_taker *take, void *context)
{
	struct slice whole = { string, 0, string_length(heap, string) };

	return whole.count <= limit && take_slices(heap, whole, take, context);
}

static void append_text(void *text, const void *units, size_t count, bool is_wide)
{
	AUTO_FREE char *more = text_from_units(units, count, is_wide);

	vec_append((struct byte_vec *)text, more, strlen(more));
}

char *heap_name(const struct v8_heap *heap, uint64_t string)
{
	AUTO_VEC struct byte_vec text = { 0 };
	int type = heap_type(heap, string);

	if (!(string & 1) || type >= heap->layout->at[V8_FIRST_NON_STRING])
		return mem_string("");
	if (!take_slices(heap, (struct slice){ string, 0, MIN(string_length(heap, string), LONGEST_NAME) }, append_text,
			 &text))
		return NULL;
	return text.len ? mem_copy(text.items, text.len) : mem_string("");
}
