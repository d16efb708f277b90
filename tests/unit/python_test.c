/* Reads the code objects of real interpreters, and compares with what they say of themselves. */
#include "base/memory.h"
#include "runtimes/python/code.h"
#include "runtimes/python/interpreter.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <cmocka.h>

/* For each code object, "ADDRESS NAME|FILE|FIRST_LINE" and then the line of each instruction. */
static const char script[] =
	"import argparse, ctypes, sys\n"
	"line_at = ctypes.pythonapi.PyCode_Addr2Line\n"
	"line_at.argtypes = ctypes.py_object, ctypes.c_int\n"
	"codes = [compile(open(argparse.__file__).read(), '/a b/\\udcff.py', 'exec'),\n"
	"         compile('class Caf\\xe9:\\n def \\u540d(): pass\\ndef \\U00020000(): pass', '\\u540d', 'exec')]\n"
	"sys.stdout.reconfigure(encoding='utf-8', errors='surrogateescape')\n"
	"for code in codes:\n"
	"    codes += [inner for inner in code.co_consts if type(inner) is type(code)]\n"
	"    print(id(code), f'{getattr(code, \"co_qualname\", "
	"code.co_name)}|{code.co_filename}|{code.co_firstlineno}')\n"
	"    print(*(max(line_at(code, at), 0) for at in range(0, len(code.co_code), 2)))\n"
	"print(0, flush=True)\n"
	"import time; time.sleep(60)\n";

static bool read_process(void *context, uint64_t address, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };

	return process_vm_readv(*(pid_t *)context, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static struct python_interpreter examine(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY);

	AUTO(elf_file) elf = elf_file_adopt(dup(fd), path);

	return python_interpreter_find(elf);
}

static char *installed(const char *name)
{
	char *path = name[0] == '/' ? mem_string(name)
				    : mem_printf("%s/conda/%s/bin/python3",
						 getenv("FLAMETAP_CACHE") ?: "/var/cache/flametap", name);

	if (access(path, X_OK) == 0)
		return path;
	free(path);
	if (getenv("CI"))
		fail_msg("CI needs %s", name);
	skip();
	return NULL;
}

static FILE *start_script(const char *python, pid_t *pid)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	*pid = fork();
	if (*pid == 0) {
		dup2(ends[1], STDOUT_FILENO);
		execl(python, python, "-c", script, NULL);
		_exit(1);
	}
	close(ends[1]);
	return fdopen(ends[0], "r");
}

static void assert_lines(const struct python_code *code, char *expected)
{
	for (uint32_t instruction = 0; *expected != '\n'; instruction++)
		assert_int_equal(python_code_line(code, instruction), strtoul(expected, &expected, 10));
}

static void names_and_lines_are_the_interpreters_own(void **state)
{
	AUTO_FREE char *python = installed(*state), *line = NULL;
	struct python_interpreter interpreter = examine(python);
	size_t capacity = 0, count = 0;
	pid_t pid;

	assert_int_equal(interpreter.support, PYTHON_SUPPORTED);
	FILE *output = start_script(python, &pid);
	for (; getline(&line, &capacity, output) > 2; count++) {
		struct python_code code;
		char *expected;
		uint64_t address = strtoull(line, &expected, 10);
		struct memory memory = { read_process, &pid };

		assert_false(python_code_read(&interpreter.layout, &memory, address + 1, true, &code));
		assert_true(python_code_read(&interpreter.layout, &memory, address, true, &code));
		AUTO_FREE char *found = mem_printf(" %s|%s|%u\n", code.name, code.file, code.first_line);
		assert_string_equal(found, expected);
		assert_true(getline(&line, &capacity, output) > 0);
		assert_lines(&code, line);
		python_code_deinit(&code);
	}
	assert_in_range(count, 100, 1000);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	fclose(output);
}

static void another_program_is_not_taken_for_python(void **state)
{
	assert_int_equal(examine("/bin/sh").support, PYTHON_ABSENT);
}

#define IN(python)                                                                                                     \
	{                                                                                                              \
		"names_and_lines_are_the_interpreters_own in " python, names_and_lines_are_the_interpreters_own,       \
			.initial_state = (python)                                                                      \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN("/usr/bin/python3"), IN("python3.8"),  IN("python3.10"),
		IN("python3.12"),	IN("python3.13"), IN("python3.14"),
		IN("python3.14t"),	IN("python3.15"), cmocka_unit_test(another_program_is_not_taken_for_python),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
