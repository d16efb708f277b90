#include "arch/arch.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define FORM(bytes, ...)                                                                                               \
	{                                                                                                              \
		bytes "\x48\x8b\x40\x30\xc3", sizeof(bytes) + 4,                                                       \
		{                                                                                                      \
			__VA_ARGS__                                                                                    \
		}                                                                                                      \
	}

/* `__thread long *p; ... return p[6];` at 0x1000, as GCC, clang and the linker leave it, and as objdump reads it. */
static const struct {
	const char *code;
	size_t size;
	struct thread_local place;
} forms[] = {
	/* General dynamic, local dynamic, a descriptor, and initial exec. */
	FORM("\x48\x83\xec\x08\x66\x48\x8d\x3d\xac\x2e\0\0\x66\x66\x48\xe8\x0c\xff\xff\xff\x48\x8b\0", 0x3eb8, 0,
	     TLS_IN_GLIBC),
	FORM("\x50\x48\x8d\x3d\xa0\x2e\0\0\xe8\x13\xff\xff\xff\x48\x8b\x80\x18\0\0\0", 0x3ea8, 0x18, TLS_IN_GLIBC),
	FORM("\x48\x83\xec\x08\x48\x8d\x05\xe5\x2e\0\0\xff\x10\x64\x48\x8b\0", 0x3ef0 + 8, 0, TLS_STATED),
	FORM("\x48\x8b\x05\xc1\x2e\0\0\x64\x48\x8b\0", 0x3ec8, 0, TLS_STATED),
	/* Local exec, and the first and the third once they are linked into a program. */
	FORM("\x64\x48\x8b\x04\x25\xf8\xff\xff\xff", 0, -8, TLS_FIXED),
	FORM("\x48\x83\xec\x08\x64\x48\x8b\x04\x25\0\0\0\0\x48\x8d\x80\xf8\xff\xff\xff\x48\x8b\0", 0, -8, TLS_FIXED),
	FORM("\x48\x83\xec\x08\x48\xc7\xc0\xf8\xff\xff\xff\x66\x90\x64\x48\x8b\0", 0, -8, TLS_FIXED),
};

static void a_variable_is_found_in_every_model(void **state)
{
	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		struct thread_local place;

		assert_true(
			arch_of_host()->find_thread_local(cursor_over(forms[i].code, forms[i].size), 0x1000, &place));
		assert_memory_equal(&place, &forms[i].place, sizeof(place));
	}
}

static void a_global_is_not_taken_for_one(void **state)
{
	static const char code[] = "\x48\x8b\x05\xc1\x2e\0\0\x48\x8b\0\xc3";
	struct thread_local place;

	assert_false(arch_of_host()->find_thread_local(cursor_over(code, sizeof(code) - 1), 0x1000, &place));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_variable_is_found_in_every_model),
		cmocka_unit_test(a_global_is_not_taken_for_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
