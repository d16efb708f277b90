#include "process/processes.h"

#include "base/clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

/* Above the kernel's largest PID. */
enum { NO_PROCESS = (1 << 22) + 1 };
#define HOUR (3600 * NS_PER_S)

static void the_child_of_a_process_that_slept_for_an_hour_is_followed(void **state)
{
	struct processes *processes = processes_create(FOLLOW_CHILDREN, (struct token_source){ 0 });
	uint64_t later = clock_now() + HOUR;

	processes_follow(processes, (uint32_t)getpid());
	processes_forget_before(processes, later);
	processes_fork(processes, (uint32_t)getpid(), NO_PROCESS, later);
	assert_non_null(processes_current(processes, NO_PROCESS));
	processes_destroy(processes);
}

static void a_process_whose_exit_was_missed_is_forgotten(void **state)
{
	struct processes *processes = processes_create(FOLLOW_CHILDREN, (struct token_source){ 0 });

	processes_follow(processes, NO_PROCESS);
	assert_non_null(processes_current(processes, NO_PROCESS));
	processes_forget_before(processes, clock_now() + HOUR);
	assert_null(processes_current(processes, NO_PROCESS));
	processes_destroy(processes);
}

/* The file at `real` stands for the mapped one, which is out of reach if that is NULL. */
static bool is_stock_with(const char *path, const char *real)
{
	struct image *image = image_create(NO_PROCESS, 1);
	struct origin *origin = origin_create(path, &(struct inode_name){ 1, 1 }, 1);

	if (real)
		assert_null(file_from_path(real, &origin->file));
	image_map(image, (struct mapping){ .start = 4096, .end = 8192, .born = 1, .origin = origin });
	bool is_stock = image_is_stock(image);
	image_release(image);
	return is_stock;
}

static void only_packaged_files_that_we_hold_spare_a_visit(void **state)
{
	assert_true(is_stock_with("/usr/bin/sort", "/bin/sh"));
	assert_false(is_stock_with("/usr/bin/sort", NULL));
	assert_false(is_stock_with("/usr/local/bin/sort", "/bin/sh"));
	assert_false(is_stock_with("/tmp/sort", "/bin/sh"));
	assert_false(is_stock_with("//anon", NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_child_of_a_process_that_slept_for_an_hour_is_followed),
		cmocka_unit_test(a_process_whose_exit_was_missed_is_forgotten),
		cmocka_unit_test(only_packaged_files_that_we_hold_spare_a_visit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
