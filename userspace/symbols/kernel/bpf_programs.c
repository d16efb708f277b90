#include "symbols/kernel/bpf_programs.h"

#include "base/memory.h"

#include <bpf/bpf.h>

/* The verifier's BPF_MAX_SUBPROGS. */
#define FUNCTIONS_MAX 256

static void add_program(uint32_t id, struct span_vec *functions)
{
	uint64_t starts[FUNCTIONS_MAX] = { 0 };
	uint32_t sizes[FUNCTIONS_MAX] = { 0 };
	struct bpf_prog_info info = { .nr_jited_ksyms = FUNCTIONS_MAX,
				      .jited_ksyms = (uintptr_t)starts,
				      .nr_jited_func_lens = FUNCTIONS_MAX,
				      .jited_func_lens = (uintptr_t)sizes };
	uint32_t size = sizeof(info);
	AUTO_CLOSE int fd = bpf_prog_get_fd_by_id(id);

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size) != 0)
		return;
	for (size_t i = 0; i < FUNCTIONS_MAX && starts[i]; i++)
		vec_push(functions, { starts[i], sizes[i] });
}

void bpf_programs_list(struct span_vec *functions)
{
	for (uint32_t id = 0; bpf_prog_get_next_id(id, &id) == 0;)
		add_program(id, functions);
	spans_sort(functions);
}
