#include "base/clock.h"
#include "runtimes/perfmap/flags.h"
#include "runtimes/perfmap/jit.h"
#include "runtimes/perfmap/names.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

#define MAP "perf-7.map"
#define DUMP "jit-7.dump"
#define NOW (clock_now() + NS_PER_S)

/* A process with a folder of its own. */
struct fixture {
	char folder[40];
	struct jit_process process;
	struct jit_names *names;
	size_t room;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = mem_alloc(sizeof(*fixture));

	*fixture = (struct fixture){ .folder = "/tmp/flametap-jit-XXXXXX",
				     .names = jit_names_create(),
				     .room = 1ULL << 40 };
	assert_non_null(mkdtemp(fixture->folder));
	fixture->process = (struct jit_process){
		.map_folder = open(fixture->folder, O_PATH),
		.pid = 7,
		.owner = geteuid(),
		.started = clock_now(),
		.dump_path = "/" DUMP,
		.growth = growth_create(),
	};
	fixture->process.dump_folder = fixture->process.map_folder;
	return 0;
}

static int tear_down(void **state)
{
	AUTO_FREE struct fixture *fixture = *state;

	unlinkat(fixture->process.map_folder, MAP, 0);
	unlinkat(fixture->process.map_folder, DUMP, 0);
	unlinkat(fixture->process.map_folder, "other", 0);
	close(fixture->process.map_folder);
	jit_names_destroy(fixture->names);
	free(fixture->process.growth);
	return rmdir(fixture->folder);
}

static void put(struct fixture *fixture, const char *path, int flags, const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = openat(fixture->process.map_folder, path, O_WRONLY | O_CREAT | flags, 0600);

	assert_int_equal(write(fd, bytes, size), size);
}

static void append(struct fixture *fixture, const char *path, const char *text)
{
	put(fixture, path, O_APPEND, text, strlen(text));
}

static const char *name_at(struct fixture *fixture, uint64_t address, uint64_t time)
{
	enum jit_doubt doubt;

	jit_names_expect(fixture->names, address);
	jit_names_refresh(fixture->names, &fixture->process, fixture->room);
	const char *name = jit_names_find(fixture->names, address, (struct interval){ time, time }, &doubt);
	return doubt == JIT_VARIES ? "varies" : doubt == JIT_UNFLUSHED ? "unflushed" : name ?: "none";
}

static void a_maps_lines_are_dated_by_when_it_grew(void **state)
{
	struct fixture *fixture = *state;

	append(fixture, MAP, "1000 10 first\n");
	jit_look_at_map(&fixture->process);
	uint64_t in_first = clock_now();
	jit_look_at_map(&fixture->process);
	append(fixture, MAP, "1000 10 second\n");
	uint64_t in_second = clock_now();
	append(fixture, MAP, "1000 10 third\n");
	jit_look_at_map(&fixture->process);
	uint64_t in_third = clock_now();
	append(fixture, MAP, "2000 10 elsewhere\n");
	assert_string_equal(name_at(fixture, 0x1000, in_first), "first");
	assert_string_equal(name_at(fixture, 0x1000, in_second), "varies");
	assert_string_equal(name_at(fixture, 0x1000, in_third), "third");
	assert_string_equal(name_at(fixture, 0x2000, in_first), "elsewhere");
}

static void of_a_large_map_only_what_is_asked_for_is_kept(void **state)
{
	struct fixture *fixture = *state;

	for (uint64_t i = 1; i <= 5000; i++) {
		AUTO_FREE char *line = mem_printf("%lx 10 f%lu\n", i << 24, i);

		append(fixture, MAP, line);
	}
	fixture->room = 20000;
	assert_string_equal(name_at(fixture, 4000ULL << 24, NOW), "f4000");
	assert_string_equal(name_at(fixture, 7ULL << 24, NOW), "f7");
	assert_in_range(jit_names_bytes(fixture->names), 1, fixture->room);
}

static void the_last_line_for_an_address_wins(void **state)
{
	append(*state, MAP, "1000 100000 large\n1400 10 small\njunk\n0x00001408 0x0000800 with spaces\r\n");
	assert_string_equal(name_at(*state, 0xfff, NOW), "none");
	assert_string_equal(name_at(*state, 0x1407, NOW), "small");
	assert_string_equal(name_at(*state, 0x1408, NOW), "with spaces");
	assert_string_equal(name_at(*state, 0x1c07, NOW), "with spaces");
	assert_string_equal(name_at(*state, 0x1c08, NOW), "large");
	assert_string_equal(name_at(*state, 0x101000, NOW), "none");
	append(*state, MAP, "0 200000 larger\n");
	assert_string_equal(name_at(*state, 0x1407, NOW), "larger");
}

static void a_line_counts_once_it_is_finished(void **state)
{
	append(*state, MAP, "1000 10 par");
	assert_string_equal(name_at(*state, 0x1000, NOW), "none");
	append(*state, MAP, "se\n");
	assert_string_equal(name_at(*state, 0x1000, NOW), "parse");
}

static void a_map_that_is_written_anew_replaces_the_old(void **state)
{
	const char *second = "2000 10 other\n3000 10 third\n";

	append(*state, MAP, "1000 10 first\n");
	assert_string_equal(name_at(*state, 0x1000, NOW), "first");
	put(*state, MAP, O_TRUNC, second, strlen(second));
	assert_string_equal(name_at(*state, 0x1000, NOW), "none");
	assert_string_equal(name_at(*state, 0x2000, NOW), "other");
}

static void a_huge_name_is_cut_and_the_next_line_is_read(void **state)
{
	AUTO_FREE char *lines = mem_printf("1000 10 x%200000s\n2000 10 next\n", "3000 10 inside");

	append(*state, MAP, lines);
	assert_int_equal(strlen(name_at(*state, 0x1000, 1)), 4096);
	assert_string_equal(name_at(*state, 0x2000, NOW), "next");
	assert_string_equal(name_at(*state, 0x3000, NOW), "none");
}

static void links_and_fifos_are_refused(void **state)
{
	struct fixture *fixture = *state;
	int folder = fixture->process.map_folder;

	append(fixture, "other", "1000 10 secret\n");
	assert_int_equal(symlinkat("other", folder, MAP), 0);
	assert_string_equal(name_at(fixture, 0x1000, NOW), "none");
	assert_int_equal(unlinkat(folder, MAP, 0) || linkat(folder, "other", folder, MAP, 0), 0);
	assert_string_equal(name_at(fixture, 0x1000, NOW), "none");
	assert_int_equal(unlinkat(folder, MAP, 0) || mkfifoat(folder, MAP, 0600), 0);
	assert_string_equal(name_at(fixture, 0x1000, NOW), "none");
	assert_int_equal(renameat(folder, "other", folder, MAP), 0);
	assert_string_equal(name_at(fixture, 0x1000, NOW), "secret");
}

static void a_map_of_another_user_is_refused(void **state)
{
	struct fixture *fixture = *state;
	uid_t writer = geteuid() ?: 12345;

	append(fixture, MAP, "1000 10 planted\n");
	assert_int_equal(fchownat(fixture->process.map_folder, MAP, writer, (gid_t)-1, 0), 0);
	fixture->process.owner = writer + 1;
	assert_string_equal(name_at(fixture, 0x1000, NOW), "none");
	fixture->process.owner = writer;
	assert_string_equal(name_at(fixture, 0x1000, NOW), "planted");
}

static void a_map_of_another_process_with_that_pid_is_ignored(void **state)
{
	struct fixture *fixture = *state;

	append(fixture, MAP, "1000 10 stale\n");
	fixture->process.started = clock_now() + 60 * NS_PER_S;
	assert_string_equal(name_at(fixture, 0x1000, NOW), "none");
	fixture->process.started = fixture->process.ended = 1;
	assert_string_equal(name_at(fixture, 0x1000, NOW), "none");
}

static void a_map_over_the_size_limit_names_nothing(void **state)
{
	struct fixture *fixture = *state;

	append(fixture, MAP, "1000 10 early\n");
	assert_string_equal(name_at(fixture, 0x1000, NOW), "early");
	AUTO_CLOSE int fd = openat(fixture->process.map_folder, MAP, O_WRONLY);
	assert_int_equal(ftruncate(fd, JIT_LARGEST_MAP + 1), 0);
	assert_string_equal(name_at(fixture, 0x1000, NOW), "none");
}

static void begin_dump(struct fixture *fixture, uint32_t flags)
{
	uint32_t header[10] = { 0x4A695444, 1, 40, 62, 0, 7, 0, 0, flags };

	put(fixture, DUMP, O_APPEND, header, sizeof(header));
}

static void load_code(struct fixture *fixture, uint64_t time, uint64_t address, uint64_t size, const char *name)
{
	uint64_t record[7] = { (56 + strlen(name) + 1 + size) << 32, time, 7, address, address, size };
	AUTO_FREE void *code = mem_alloc(size);

	put(fixture, DUMP, O_APPEND, record, sizeof(record));
	put(fixture, DUMP, O_APPEND, name, strlen(name) + 1);
	jit_names_refresh(fixture->names, &fixture->process, fixture->room);
	put(fixture, DUMP, O_APPEND, code, size);
}

static void jitdump_gives_the_code_of_the_samples_own_time(void **state)
{
	uint64_t move[8] = { 64ULL << 32 | 1, 400, 7, 0x900000, 0x1000, 0x900000, 16 };

	begin_dump(*state, 0);
	load_code(*state, 100, 0x1000, 200000, "first");
	load_code(*state, 300, 0x1000, 16, "third");
	load_code(*state, 200, 0x1000, 16, "second");
	put(*state, DUMP, O_APPEND, move, sizeof(move));
	assert_string_equal(name_at(*state, 0x1000, 50), "first");
	assert_string_equal(name_at(*state, 0x1000, 199), "first");
	assert_string_equal(name_at(*state, 0x1000, 299), "second");
	assert_string_equal(name_at(*state, 0x1000, 300), "third");
	assert_string_equal(name_at(*state, 0x900000, 500), "third");
}

static void jitdump_on_another_clock_goes_by_order(void **state)
{
	begin_dump(*state, 1);
	load_code(*state, 100, 0x1000, 16, "first");
	load_code(*state, 200, 0x1000, 16, "second");
	assert_string_equal(name_at(*state, 0x1000, NOW), "second");
}

static void a_jitdump_that_ends_within_a_record_may_lack_the_newest_code(void **state)
{
	begin_dump(*state, 0);
	load_code(*state, 100, 0x1000, 16, "first");
	load_code(*state, 200, 0x2000, 16, "second");
	put(*state, DUMP, O_APPEND, "\0\0", 2);
	assert_string_equal(name_at(*state, 0x1000, 150), "first");
	assert_string_equal(name_at(*state, 0x1000, 250), "unflushed");
}

static void names_are_split_into_function_file_line_and_tier(void **state)
{
	static const char *const cases[][2] = {
		{ "JS:~hot /srv/a.js:2:13", "hot|/srv/a.js|2|interpreted" },
		{ "JS:^hot /srv/a.js:2:13", "hot|/srv/a.js|2|jit" },
		{ "JS:+hot /srv/a.js:2:13", "hot|/srv/a.js|2|jit" },
		{ "JS:*'hot file:///srv/a.js:2:13", "hot|/srv/a.js|2|jit" },
		{ "JS:never /srv/a.js:2:13", "never|/srv/a.js|2|interpreted" },
		{ "LazyCompile:*get size /my app/a.js:9", "get size|/my app/a.js|9|jit" },
		{ "Eval:~ node:internal/main:1:1", "(anonymous)|node:internal/main|1|interpreted" },
		{ "JS:~evaluated :1:12", "evaluated||1|interpreted" },
		{ "JS:add-0-turbofan", "add-0-turbofan||0|jit" },
		{ "RegExp:a b.c(d)", "RegExp:a b.c(d)||0|jit" },
		{ "char java.lang.String.charAt(int)", "java.lang.String.charAt||0|jit" },
		{ "void A$$Lambda$1/0x00007f22d0000a08.run()", "A$$Lambda$1.run||0|jit" },
		{ "Interpreter", "Interpreter||0|interpreted" },
		{ "StubRoutines (1)", "StubRoutines (1)||0|jit" },
		{ "Ljava/lang/String;::indexOf", "java.lang.String.indexOf||0|jit" },
		{ "int64 [Hot] Hot::Crunch(int32)[OptimizedTier1]", "Hot::Crunch||0|jit" },
		{ "instance class [A]L`1<!0>[] [A] S.L`1[System.__Canon]::<Run>b__1(int32[],class [B]C)[QuickJitted]",
		  "S.L`1[System.__Canon]::<Run>b__1||0|jit" },
		{ "stub CreateHelper<DynamicHelper>", "stub CreateHelper<DynamicHelper>||0|jit" },
		{ "py::K.run:/srv/a.py", "K.run|/srv/a.py|0|interpreted" },
	};
	AUTO(profile) profile = profile_create();

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct frame frame = jit_name_frame(profile, cases[i][0], false);
		AUTO_FREE char *parts =
			mem_printf("%s|%s|%u|%s", profile_string(profile, frame.name),
				   profile_string(profile, frame.file), frame.start_line, frame_kind_name(frame.kind));

		assert_string_equal(parts, cases[i][1]);
	}
	assert_string_equal(profile_string(profile, jit_name_frame(profile, "int A.f(int, long)", true).name),
			    "A.f(int, long)");
}

static void flags_go_before_the_users_own(void **state)
{
	setenv("NODE_OPTIONS", "--no-warnings", 1);
	jit_runtime_set_flags();
	assert_string_equal(getenv("NODE_OPTIONS"),
			    "--perf-basic-prof --interpreted-frames-native-stack --no-warnings");
}

#define WITH_PROCESS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_PROCESS(the_last_line_for_an_address_wins),
		WITH_PROCESS(a_maps_lines_are_dated_by_when_it_grew),
		WITH_PROCESS(of_a_large_map_only_what_is_asked_for_is_kept),
		WITH_PROCESS(a_jitdump_that_ends_within_a_record_may_lack_the_newest_code),
		WITH_PROCESS(a_line_counts_once_it_is_finished),
		WITH_PROCESS(a_map_that_is_written_anew_replaces_the_old),
		WITH_PROCESS(a_huge_name_is_cut_and_the_next_line_is_read),
		WITH_PROCESS(links_and_fifos_are_refused),
		WITH_PROCESS(a_map_of_another_user_is_refused),
		WITH_PROCESS(a_map_of_another_process_with_that_pid_is_ignored),
		WITH_PROCESS(a_map_over_the_size_limit_names_nothing),
		WITH_PROCESS(jitdump_gives_the_code_of_the_samples_own_time),
		WITH_PROCESS(jitdump_on_another_clock_goes_by_order),
		cmocka_unit_test(names_are_split_into_function_file_line_and_tier),
		cmocka_unit_test(flags_go_before_the_users_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
