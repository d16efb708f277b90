/* BPF's short cut on x86-64 either declines, or does just what the full step does. */
#include "base/hash.h"
#include "bpf/abi/unwind.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

#ifdef __x86_64__
struct stack_reader {
	__u64 low, size;
	__u8 bytes[ARCH_SMALLEST_PAGE + 8];
};

static bool stack_read(struct stack_reader *reader, __u64 address, __u64 *value)
{
	if (address - reader->low >= reader->size)
		return false;
	memcpy(value, &reader->bytes[address - reader->low], sizeof(*value));
	return true;
}

#include "bpf/arch/x86_64/quick.h"

static uint64_t seed = 1;

static int64_t roll(int64_t least, int64_t most)
{
	seed = hash_bytes(1, &seed, sizeof(seed));
	return least + (int64_t)(seed % (uint64_t)(most - least + 1));
}

static __s16 some_offset(void)
{
	const int64_t offsets[] = { RULE_UNCHANGED, RULE_LOST, 8 * roll(-7, -2), 8 * roll(-7, -2), roll(-300, 20) };

	return (__s16)offsets[roll(0, 4)];
}

static void the_short_cut_agrees_with_the_step(void **unused)
{
	enum { ROUNDS = 200000, LOW = 0x7000000 };
	static struct stack_reader reader = { LOW };
	size_t taken = 0;

	/* Some words are 0, which is no return address. */
	for (size_t i = 0; i < sizeof(reader.bytes); i++)
		reader.bytes[i] = i / 16 % 9 && i % 8 < 6 ? (__u8)roll(0, 255) : 0;
	for (int round = 0; round < ROUNDS; round++) {
		struct unwind_rule rule = { .cfa_offset = (__s32)(roll(0, 9) ? 8 * roll(-1, 40) : roll(-9, 300)),
					    .bp_offset = some_offset(),
					    .bx_offset = some_offset(),
					    .kind = (__u8)roll(RULE_NONE, RULE_GENERAL),
					    .saves = (__u16)(roll(0, 0xffff) & ~roll(0, 0xffff)) };
		struct unwind_state before = { .sp = LOW + 8 * roll(-20, 200),
					       .bp = LOW + 8 * roll(-20, 200),
					       .bx = 5,
					       .pc = 6,
					       .saved = { 1, 2, 3, 4 },
					       .known = (__u32)roll(0, UNWIND_ALL_KNOWN) | UNWIND_BIT(UNWIND_SP),
					       .interrupted = (__u8)roll(0, 1) };
		struct unwind_state quickly = before, fully = before;
		struct quick_rule quick;

		memset(&quick, (int)roll(0, 255), sizeof(quick));
		quick_rule_prepare(&quick, &rule);
		reader.size = (__u64)roll(0, 2000);
		if (unwind_quickly(&quickly, &rule, &quick, &reader)) {
			assert_int_equal(arch_step(&fully, &rule, &reader), WALK_ON);
			taken++;
		}
		assert_memory_equal(&quickly, &fully, sizeof(fully));
	}
	assert_in_range(taken, ROUNDS / 20, ROUNDS / 2);
}
#else
static void the_short_cut_agrees_with_the_step(void **unused)
{
	skip();
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_short_cut_agrees_with_the_step) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
