#include "symbols/kernel/bpf_programs.h"

#include "base/memory.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

/* The verifier's BPF_MAX_SUBPROGS. */
#define FUNCTIONS_MAX 256

static int bpf_call(enum bpf_cmd command, union bpf_attr *attributes)
{
	return (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

static void add_program(uint32_t id, struct span_vec *functions)
{
	uint64_t starts[FUNCTIONS_MAX] = { 0 };
	uint32_t sizes[FUNCTIONS_MAX] = { 0 };
	struct bpf_prog_info info = { .nr_jited_ksyms = FUNCTIONS_MAX,
				      .jited_ksyms = (uintptr_t)starts,
				      .nr_jited_func_lens = FUNCTIONS_MAX,
				      .jited_func_lens = (uintptr_t)sizes };
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	attributes.prog_id = id;
	AUTO_CLOSE int fd = bpf_call(BPF_PROG_GET_FD_BY_ID, &attributes);
	attributes.info.bpf_fd = (uint32_t)fd;
	attributes.info.info_len = sizeof(info);
	attributes.info.info = (uintptr_t)&info;
	if (fd < 0 || bpf_call(BPF_OBJ_GET_INFO_BY_FD, &attributes) != 0)
		return;
	for (size_t i = 0; i < FUNCTIONS_MAX && starts[i]; i++)
		vec_push(functions, { starts[i], sizes[i] });
}

void bpf_programs_list(struct span_vec *functions)
{
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	while (bpf_call(BPF_PROG_GET_NEXT_ID, &attributes) == 0) {
		attributes.start_id = attributes.next_id;
		add_program(attributes.next_id, functions);
	}
	spans_sort(functions);
}
