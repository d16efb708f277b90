#include "base/clock.h"
#include "symbols/kernel/kernel.h"
#include "symbols/kernel/oracle.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#define TEXT 0xffffffff81000000
#define LOADED 0xffffffffc0000000
#define CORE                                                                                                           \
	"0000000000000000 A fixed_percpu_data\n"                                                                       \
	"ffffffff81000000 T _stext\n"                                                                                  \
	"ffffffff81000000 T startup_64\n"                                                                              \
	"ffffffff810000f0 T __pfx___x64_sys_getpid\n"                                                                  \
	"ffffffff81000100 T __ia32_sys_getpid\n"                                                                       \
	"ffffffff81000100 T __x64_sys_getpid\n"                                                                        \
	"ffffffff81000100 t __do_sys_getpid\n"                                                                         \
	"ffffffff81000200 t last\n"                                                                                    \
	"ffffffff81000300 T _etext\n"                                                                                  \
	"ffffffff82000000 D jiffies\n"

/* A folder that stands for /proc. */
struct fixture {
	char folder[40];
	struct kernel_symbols *kernel;
};

/* NULL removes the file. */
static void put(const struct fixture *fixture, const char *name, const char *text)
{
	AUTO_FREE char *path = mem_printf("%s/%s", fixture->folder, name);

	unlink(path);
	if (!text)
		return;
	FILE *stream = fopen(path, "w");
	assert_non_null(stream);
	fputs(text, stream);
	fclose(stream);
}

/* NULL unloads it. */
static void load_module(const struct fixture *fixture, const char *name)
{
	AUTO_FREE char *modules = name ? mem_printf("%s 8192 0 - Live 0xffffffffc0000000\n", name) : NULL;
	AUTO_FREE char *symbols = name ? mem_printf(CORE "ffffffffc0001000 d table\t[%1$s]\n"
							 "ffffffffc0000040 t %1$s_work\t[%1$s]\n"
							 "ffffffffc0000000 t %1$s_init\t[%1$s]\n",
						    name)
				       : mem_string(CORE);

	put(fixture, "modules", modules);
	put(fixture, "kallsyms", symbols);
}

static int set_up(void **state)
{
	struct fixture *fixture = mem_alloc(sizeof(*fixture));

	snprintf(fixture->folder, sizeof(fixture->folder), "/tmp/flametap-test.XXXXXX");
	assert_non_null(mkdtemp(fixture->folder));
	load_module(fixture, NULL);
	fixture->kernel = kernel_symbols_create(fixture->folder);
	*state = fixture;
	return 0;
}

static int tear_down(void **state)
{
	AUTO_FREE struct fixture *fixture = *state;

	kernel_symbols_destroy(fixture->kernel);
	put(fixture, "kallsyms", NULL);
	put(fixture, "modules", NULL);
	return rmdir(fixture->folder);
}

static void assert_name(const struct fixture *fixture, uint64_t address, uint64_t time, const char *expected)
{
	const char *name = kernel_symbols_find(fixture->kernel, address, time, true).name;

	assert_string_equal(name ? name : "", expected);
}

static void a_function_reaches_to_the_next_and_code_ends_at_etext(void **state)
{
	assert_name(*state, TEXT + 0x10, 0, "startup_64");
	assert_name(*state, TEXT + 0x2ff, 0, "last");
	assert_name(*state, TEXT + 0x100, 0, "__x64_sys_getpid");
	assert_name(*state, TEXT + 0x300, 0, "");
	assert_name(*state, TEXT + 0x1000000, 0, "");
	assert_name(*state, TEXT - 1, 0, "");
}

static void in_a_hurry_only_what_was_read_is_named(void **state)
{
	const struct fixture *fixture = *state;

	assert_name(fixture, TEXT, 0, "startup_64");
	assert_string_equal(kernel_symbols_find(fixture->kernel, TEXT + 1, 0, false).name, "startup_64");
	assert_null(kernel_symbols_find(fixture->kernel, TEXT + 0x200, 0, false).name);
}

static void hidden_addresses_name_nothing(void **state)
{
	const struct fixture *fixture = *state;

	put(fixture, "kallsyms", "0000000000000000 T _stext\n0000000000000000 t last\n");
	struct kernel_symbol symbol = kernel_symbols_find(fixture->kernel, TEXT, 0, true);
	assert_null(symbol.name);
	assert_true(symbol.is_hidden);
}

static void a_module_that_is_loaded_later_is_named_up_to_its_data(void **state)
{
	const struct fixture *fixture = *state;

	assert_name(fixture, LOADED, clock_now(), "");
	load_module(fixture, "disk");
	assert_name(fixture, LOADED + 0x3f, clock_now(), "disk_init");
	assert_name(fixture, LOADED + 0xfff, clock_now(), "disk_work");
	assert_name(fixture, LOADED + 0x1000, clock_now(), "");
	assert_string_equal(kernel_symbols_find(fixture->kernel, LOADED, clock_now(), true).owner, "disk");
}

static void a_module_in_the_place_of_another_never_lends_its_names(void **state)
{
	load_module(*state, "disk");
	uint64_t early = clock_now();
	assert_name(*state, LOADED, early, "disk_init");
	uint64_t unknown = clock_now();
	load_module(*state, "net");
	assert_name(*state, LOADED, unknown, "");
	assert_name(*state, LOADED, clock_now(), "net_init");
	assert_name(*state, LOADED, early, "disk_init");
}

static void programs_at_one_address_are_told_apart_by_time(void **state)
{
	const struct fixture *fixture = *state;

	kernel_symbols_change(fixture->kernel, LOADED, 64, "bpf_prog_older", false, 50);
	kernel_symbols_change(fixture->kernel, LOADED, 64, "bpf_prog_first", true, 100);
	kernel_symbols_change(fixture->kernel, LOADED, 64, "bpf_prog_first", false, 200);
	kernel_symbols_change(fixture->kernel, LOADED, 32, "bpf_prog_second", true, 300);
	assert_name(fixture, LOADED, 10, "bpf_prog_older");
	assert_name(fixture, LOADED + 63, 150, "bpf_prog_first");
	assert_name(fixture, LOADED, 250, "");
	assert_name(fixture, LOADED, 350, "bpf_prog_second");
	assert_name(fixture, LOADED + 32, 350, "");
}

static void a_storm_of_programs_forgets_only_those_long_gone(void **state)
{
	const struct fixture *fixture = *state;

	kernel_symbols_change(fixture->kernel, LOADED, 64, "bpf_prog_lasting", true, 1);
	for (uint64_t time = 10; time < 5000; time++)
		kernel_symbols_change(fixture->kernel, LOADED + 64, 64, "bpf_prog_brief", true, time);
	assert_name(fixture, LOADED, 5000, "bpf_prog_lasting");
	assert_name(fixture, LOADED + 64, 4000, "bpf_prog_brief");
	assert_name(fixture, LOADED + 64, 10, "");
}

static void the_running_kernel_names_each_function_as_its_list_does(void **state)
{
	CLEANUP(kernel_oracle_deinit) struct kernel_oracle oracle = { 0 };
	FILE *list = mem_check(fopen("/proc/kallsyms", "re"));
	AUTO_VEC struct byte_vec aliases = { 0 };
	size_t checked = 0;
	uint64_t last = 0;
	char line[1024], *name;

	while (fgets(line, sizeof(line), list) && !strstr(line, " _etext\n")) {
		uint64_t address = strtoull(line, &name, 16);
		const char *answer = address != last && last >> 63 ? kernel_oracle_ask(&oracle, last) : NULL;

		checked += answer != NULL;
		assert_true(!answer || memmem(aliases.items, aliases.len, answer, strlen(answer) + 1));
		aliases.len = address == last ? aliases.len : 0;
		name[strcspn(name, "\n")] = '\0';
		vec_append(&aliases, name, strlen(name) + 1);
		last = address;
	}
	fclose(list);
	if (!checked && !getenv("CI"))
		skip();
	assert_true(checked > 10000);
	assert_null(kernel_oracle_ask(&oracle, UINT64_MAX - 4096));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_function_reaches_to_the_next_and_code_ends_at_etext),
		TEST(in_a_hurry_only_what_was_read_is_named),
		TEST(hidden_addresses_name_nothing),
		TEST(a_module_that_is_loaded_later_is_named_up_to_its_data),
		TEST(a_module_in_the_place_of_another_never_lends_its_names),
		TEST(programs_at_one_address_are_told_apart_by_time),
		TEST(a_storm_of_programs_forgets_only_those_long_gone),
		cmocka_unit_test(the_running_kernel_names_each_function_as_its_list_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
