/* The symbolizer's caches and its behaviour under faults, on a copy of this very program. */
#include "elf/elf_file.h"
#include "symbols/symbolizer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

#include <cmocka.h>

struct fixture {
	int fd;
	struct file *file;
	atomic_bool hurry, is_done;
	struct symbol_options options;
	struct symbolizer *symbolizer;
	struct profile *profile;
	uint64_t here, elsewhere; /* the offsets of set_up() and of profile_create(), which is in another unit */
};

static void copy_self(int fd)
{
	AUTO_CLOSE int self = open("/proc/self/exe", O_RDONLY);

	lseek(fd, 0, SEEK_SET);
	while (sendfile(fd, self, NULL, 1 << 20) > 0)
		continue;
}

static uint64_t offset_of(struct file *file, const void *code)
{
	AUTO(elf_file) elf = file_open_elf(file);
	struct link_map *map;
	uint64_t offset = 0;
	Dl_info info;

	assert_true(dladdr1(code, &info, (void **)&map, RTLD_DL_LINKMAP));
	assert_true(elf_file_offset(elf, (uintptr_t)code - map->l_addr, &offset));
	return offset;
}

static int set_up(void **state)
{
	struct fixture *fixture = mem_alloc(sizeof(*fixture));

	fixture->fd = memfd_create("copy", MFD_CLOEXEC);
	copy_self(fixture->fd);
	fixture->file = file_create(fixture->fd, "/nonexistent/copy", NULL, false);
	fixture->options.hurry = &fixture->hurry;
	fixture->symbolizer = symbolizer_create(&fixture->options);
	fixture->profile = profile_create();
	fixture->here = offset_of(fixture->file, set_up);
	fixture->elsewhere = offset_of(fixture->file, profile_create);
	*state = fixture;
	return 0;
}

static int tear_down(void **state)
{
	AUTO_FREE struct fixture *fixture = *state;

	symbolizer_destroy(fixture->symbolizer);
	profile_destroy(fixture->profile);
	file_release(fixture->file);
	return close(fixture->fd);
}

static struct frame frame_in(struct fixture *fixture, struct file *file, uint64_t offset)
{
	AUTO_VEC struct u32_vec frames = { 0 };

	symbolizer_user(fixture->symbolizer, file, offset, fixture->profile, &frames);
	return *profile_frame(fixture->profile, frames.items[0]);
}

static const char *name_at(struct fixture *fixture, uint64_t offset)
{
	return profile_string(fixture->profile, frame_in(fixture, fixture->file, offset).name);
}

static bool is_address(const char *name)
{
	return strncmp(name, "[copy+0x", 8) == 0;
}

static void a_frame_has_its_name_module_build_id_and_file(void **state)
{
	struct fixture *fixture = *state;
	struct frame frame = frame_in(fixture, fixture->file, fixture->here);

	assert_string_equal(profile_string(fixture->profile, frame.name), "set_up");
	assert_string_equal(profile_string(fixture->profile, frame.module), "/nonexistent/copy");
	assert_int_equal(strlen(profile_string(fixture->profile, frame.build_id)), 40);
	assert_non_null(strstr(profile_string(fixture->profile, frame.file), __FILE__));
}

static void in_a_hurry_a_new_file_gets_addresses(void **state)
{
	struct fixture *fixture = *state;

	fixture->hurry = true;
	assert_true(is_address(name_at(fixture, fixture->here)));
	assert_int_equal(frame_in(fixture, fixture->file, fixture->here).build_id, 0);
	fixture->hurry = false;
	assert_string_equal(name_at(fixture, fixture->here), "set_up");
}

static void in_a_hurry_loaded_names_are_used_but_no_dwarf_is_read(void **state)
{
	struct fixture *fixture = *state;

	name_at(fixture, fixture->here);
	fixture->hurry = true;
	assert_string_equal(name_at(fixture, fixture->elsewhere), "profile_create");
	assert_int_equal(frame_in(fixture, fixture->file, fixture->elsewhere).file, 0);
}

static void names_survive_the_truncation_of_their_file(void **state)
{
	struct fixture *fixture = *state;

	name_at(fixture, fixture->here);
	assert_int_equal(ftruncate(fixture->fd, 0), 0);
	assert_string_equal(name_at(fixture, fixture->elsewhere), "profile_create");
}

static void *rewrite_until_done(void *context)
{
	struct fixture *fixture = context;

	for (off_t size = 1; !fixture->is_done && ftruncate(fixture->fd, size % (1 << 20)) == 0; size += 77777) {
		copy_self(fixture->fd);
		usleep((useconds_t)(size % 3000));
	}
	return NULL;
}

static void a_file_that_is_rewritten_while_it_is_read_gives_no_wrong_name(void **state)
{
	struct fixture *fixture = *state;
	pthread_t thread;
	size_t wrong = 0;

	assert_int_equal(pthread_create(&thread, NULL, rewrite_until_done, fixture), 0);
	for (int i = 0; i < 500; i++) {
		struct file *file = file_create(fixture->fd, "/nonexistent/copy", NULL, false);
		const char *name = profile_string(fixture->profile, frame_in(fixture, file, fixture->here).name);

		wrong += !is_address(name) && strcmp(name, "set_up") != 0;
		file_release(file);
		symbolizer_trim(fixture->symbolizer);
	}
	fixture->is_done = true;
	pthread_join(thread, NULL);
	assert_int_equal(wrong, 0);
}

static int lowest_free_descriptor(void)
{
	AUTO_CLOSE int fd = open("/", O_RDONLY);

	return fd;
}

static void no_descriptor_is_held_between_look_ups(void **state)
{
	struct fixture *fixture = *state;
	int before = lowest_free_descriptor();

	assert_string_equal(name_at(fixture, fixture->here), "set_up");
	assert_int_equal(lowest_free_descriptor(), before);
}

static void a_look_up_that_had_no_descriptor_is_tried_again(void **state)
{
	struct fixture *fixture = *state;
	struct rlimit usual;

	getrlimit(RLIMIT_NOFILE, &usual);
	struct rlimit none = { (rlim_t)lowest_free_descriptor(), usual.rlim_max };
	uint64_t offsets[] = { fixture->here, fixture->elsewhere };
	for (size_t i = 0; i < ARRAY_LEN(offsets); i++) {
		setrlimit(RLIMIT_NOFILE, &none);
		struct frame starved = frame_in(fixture, fixture->file, offsets[i]);
		setrlimit(RLIMIT_NOFILE, &usual);
		assert_int_equal(starved.file, 0);
		assert_int_not_equal(frame_in(fixture, fixture->file, offsets[i]).file, 0);
	}
}

static void trimming_frees_memory_and_changes_no_frame(void **state)
{
	struct fixture *fixture = *state;
	struct frame before = frame_in(fixture, fixture->file, fixture->here);

	assert_true(symbolizer_memory(fixture->symbolizer) > 10000);
	symbolizer_trim_to(fixture->symbolizer, 0, UINT64_MAX);
	assert_int_equal(symbolizer_memory(fixture->symbolizer), 0);
	struct frame after = frame_in(fixture, fixture->file, fixture->here);
	assert_memory_equal(&before, &after, sizeof(before));
}

static void trimming_lets_go_of_files_that_nobody_else_holds(void **state)
{
	struct fixture *fixture = *state;

	name_at(fixture, fixture->here);
	symbolizer_trim(fixture->symbolizer);
	assert_true(symbolizer_memory(fixture->symbolizer) > 0);
	file_release(TAKE(fixture->file));
	symbolizer_trim(fixture->symbolizer);
	assert_int_equal(symbolizer_memory(fixture->symbolizer), 0);
}

static void the_vdso_has_the_names_that_the_loader_finds_in_it(void **state)
{
	struct fixture *fixture = *state;
	void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
	struct file *file = file_from_vdso();
	Dl_info info;

	assert_non_null(vdso);
	const char *code = dlsym(vdso, "__vdso_clock_gettime");
	assert_true(dladdr(code, &info));
	struct frame frame = frame_in(fixture, file, (uint64_t)(code - (const char *)info.dli_fbase));
	assert_string_equal(profile_string(fixture->profile, frame.name), "clock_gettime");
	assert_string_equal(profile_string(fixture->profile, frame_in(fixture, file, 1).name), "[vdso+0x1]");
	file_release(file);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_frame_has_its_name_module_build_id_and_file),
		TEST(in_a_hurry_a_new_file_gets_addresses),
		TEST(in_a_hurry_loaded_names_are_used_but_no_dwarf_is_read),
		TEST(names_survive_the_truncation_of_their_file),
		TEST(a_file_that_is_rewritten_while_it_is_read_gives_no_wrong_name),
		TEST(no_descriptor_is_held_between_look_ups),
		TEST(a_look_up_that_had_no_descriptor_is_tried_again),
		TEST(trimming_frees_memory_and_changes_no_frame),
		TEST(trimming_lets_go_of_files_that_nobody_else_holds),
		TEST(the_vdso_has_the_names_that_the_loader_finds_in_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
