/* bpf_burner GATE NAME...: for each name it loads a BPF program, spends 0.1 s in it once the file GATE exists, and
 * unloads it. The programs are attached to nothing. */
#include "tests/workloads/burn.h"

#include <err.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LENGTH 2000

static int load(const char *name)
{
	static struct bpf_insn code[LENGTH];
	union bpf_attr attributes;

	code[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 };
	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 12345 };
	code[LENGTH - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	memset(&attributes, 0, sizeof(attributes));
	attributes.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attributes.insn_cnt = LENGTH;
	attributes.insns = (uintptr_t)code;
	attributes.license = (uintptr_t) "MIT";
	snprintf(attributes.prog_name, sizeof(attributes.prog_name), "%s", name);
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attributes, sizeof(attributes));
}

static void run(int program)
{
	char packet[64] = { 0 };
	union bpf_attr attributes;

	for (double end = thread_cpu_seconds() + 0.1; thread_cpu_seconds() < end;) {
		memset(&attributes, 0, sizeof(attributes));
		attributes.test.prog_fd = (uint32_t)program;
		attributes.test.data_in = (uintptr_t)packet;
		attributes.test.data_size_in = sizeof(packet);
		attributes.test.repeat = 500;
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attributes, sizeof(attributes)) != 0)
			err(1, "cannot run the program");
	}
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		int program = load(argv[i]);

		if (program < 0)
			err(1, "cannot load the program");
		puts("loaded");
		fflush(stdout);
		while (access(argv[1], F_OK) != 0)
			usleep(5000);
		run(program);
		close(program);
	}
	return 0;
}
