/* What is done by hand for speed gives what the C library would. */
#include "base/hash.h"
#include "base/sort.h"
#include "base/text.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

struct item {
	uint64_t rest, key;
};

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left;
	const struct item *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(a->rest, b->rest);
}

static uint64_t roll(uint64_t *seed)
{
	return *seed = hash_bytes(1, seed, sizeof(*seed));
}

static void the_radix_sort_agrees_with_qsort(void **state)
{
	for (uint64_t round = 0, seed = 1; round < 60; round++) {
		AUTO_VEC struct VEC(struct item) ours = { 0 };
		AUTO_VEC struct VEC(struct item) theirs = { 0 };
		uint64_t mask = roll(&seed) >> round << round / 2;

		for (size_t count = 1 + roll(&seed) % 2000; count--;)
			vec_push(&ours, { roll(&seed) % 100, roll(&seed) & mask });
		vec_append(&theirs, ours.items, ours.len);
		vec_sort_by(&ours, key, compare_items);
		vec_sort(&theirs, compare_items);
		assert_memory_equal(ours.items, theirs.items, ours.len * sizeof(struct item));
	}
}

static void times_are_rounded_as_printf_does(void **state)
{
	char expected[32];

	for (int whole = 1000; whole < 999400; whole += 5) {
		double time = whole;

		snprintf(expected, sizeof(expected), "%.*f µs", (time / 1000 < 99.95) + (time / 1000 < 9.995),
			 time / 1000);
		assert_string_equal(text_time(time).text, expected);
	}
}

static void every_byte_of_a_short_key_is_hashed(void **state)
{
	for (size_t size = 1; size <= 40; size++) {
		AUTO_FREE char *bytes = mem_alloc(size);
		uint64_t of_zeros = hash_bytes(0, bytes, size);

		for (size_t i = 0; i < size; i++) {
			bytes[i] = 1;
			assert_int_not_equal(hash_bytes(0, bytes, size), of_zeros);
			bytes[i] = 0;
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_radix_sort_agrees_with_qsort),
		cmocka_unit_test(times_are_rounded_as_printf_does),
		cmocka_unit_test(every_byte_of_a_short_key_is_hashed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
