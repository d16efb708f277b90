/* The ELF reader on this program's own file, against what the loader and the linker know of it. */
#include "elf/bytes.h"
#include "elf/symbols.h"

#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <cmocka.h>

const char elf_test_first[] = "first", elf_test_second[] = "second";

static int note_bias(struct dl_phdr_info *info, size_t size, void *bias)
{
	*(uint64_t *)bias = info->dlpi_addr;
	return 1;
}

static int copy_of_self(void)
{
	AUTO_CLOSE int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	int copy = memfd_create("copy", MFD_CLOEXEC);

	assert_true(sendfile(copy, self, NULL, INT32_MAX) > 0);
	return copy;
}

static void a_symbol_is_found_by_its_whole_name_and_leads_to_its_bytes(void **state)
{
	AUTO(elf_file) elf = elf_file_adopt(copy_of_self(), "self");
	struct elf_symbol symbol;
	char text[sizeof(elf_test_second)];
	uint64_t bias = 0;

	dl_iterate_phdr(note_bias, &bias);
	elf_file_rest(elf);
	assert_false(elf_symbol_find(elf, "elf_test_sec", &symbol));
	assert_false(elf_symbol_find(elf, "_cmocka_run_group_tests", &symbol)); /* it is only imported */
	assert_true(elf_symbol_find(elf, "elf_test_second", &symbol));
	assert_int_equal(symbol.address + bias, (uintptr_t)elf_test_second);
	assert_true(elf_bytes_copy(elf, symbol.address, text, sizeof(text)));
	assert_string_equal(text, "second");
}

static bool count(void *total, const char *name, const struct elf_symbol *symbol)
{
	*(int *)total += strncmp(name, "elf_test_", strlen("elf_test_")) == 0;
	assert_string_not_equal(name, "main");
	return true;
}

static void variables_are_listed_without_functions(void **state)
{
	AUTO(elf_file) elf = elf_file_adopt(copy_of_self(), "self");
	int total = 0;

	elf_variables_each(elf, count, &total);
	assert_int_equal(total, 2);
}

static void segments_and_the_build_id_outlive_a_damaged_table_of_sections(void **state)
{
	AUTO_CLOSE int fd = copy_of_self();
	AUTO(elf_file) whole = elf_file_borrow(fd);
	const uint64_t nowhere = UINT64_MAX;

	assert_int_equal(pwrite(fd, &nowhere, sizeof(nowhere), offsetof(Elf64_Ehdr, e_shoff)), sizeof(nowhere));
	AUTO(elf_file) damaged = elf_file_borrow(fd);
	assert_null(whole->damage);
	assert_non_null(damaged->damage);
	assert_false(elf_file_has_sections(damaged));
	assert_non_null(elf_file_load_at(damaged, damaged->header.e_entry));
	assert_int_equal(strlen(whole->build_id.hex), 40);
	assert_string_equal(damaged->build_id.hex, whole->build_id.hex);
	assert_string_equal(elf_file_identify(fd).hex, whole->build_id.hex);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_symbol_is_found_by_its_whole_name_and_leads_to_its_bytes),
		cmocka_unit_test(variables_are_listed_without_functions),
		cmocka_unit_test(segments_and_the_build_id_outlive_a_damaged_table_of_sections),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
