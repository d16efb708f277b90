#include "runtimes/v8/heap.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { BASE = 0x10000, BYTES_TYPE = 7, FREE_TYPE = 9 };

/* Two maps, and an array with room for more bytes than a head has. */
struct small_heap {
	uint64_t maps[2];
	uint64_t map, length;
	char bytes[96];
};

static const struct v8_process layout = {
	.at = { [V8_TYPE_BYTES] = BYTES_TYPE, [V8_TYPE_POSITIONS] = 8, [V8_ARRAY_LENGTH] = 8, [V8_ARRAY_START] = 16 }
};

static bool read_heap(void *heap, uint64_t address, void *to, size_t size)
{
	return address >= BASE && address - BASE + size <= sizeof(struct small_heap) &&
	       memcpy(to, (char *)heap + (address - BASE), size);
}

static struct small_heap heap_with(const char *text)
{
	struct small_heap heap = { { BYTES_TYPE, FREE_TYPE }, BASE + 1, (uint64_t)strlen(text) << 32 };

	memcpy(heap.bytes, text, strlen(text));
	return heap;
}

static bool passes_for(struct small_heap now, struct small_heap then)
{
	struct v8_heap heap = { &(struct memory){ read_heap, &now }, &layout };
	AUTO_VEC struct byte_vec bytes = { 0 };
	struct v8_head head;

	memcpy(&head, &then.map, sizeof(head));
	return heap_bytes(&heap, BASE + offsetof(struct small_heap, map) + 1, &bytes) &&
	       heap_bytes_match(&heap, &bytes, &head);
}

static void an_array_is_known_again_whatever_follows_it(void **state)
{
	const char *text = "positions that go on for longer than the bytes that a sample keeps";
	struct small_heap crowded = heap_with("positions");

	memset(crowded.bytes + strlen("positions"), 'x', 20);
	assert_true(passes_for(crowded, heap_with("positions")));
	assert_true(passes_for(heap_with(""), heap_with("")));
	assert_true(passes_for(heap_with(text), heap_with(text)));
}

static void free_space_or_another_array_does_not_pass_for_it(void **state)
{
	struct small_heap freed = heap_with("positions");

	freed.map += sizeof(freed.maps[0]);
	assert_false(passes_for(freed, heap_with("positions")));
	assert_false(passes_for(heap_with("positrons"), heap_with("positions")));
	assert_false(passes_for(heap_with("position"), heap_with("positions")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_array_is_known_again_whatever_follows_it),
		cmocka_unit_test(free_space_or_another_array_does_not_pass_for_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
