#include "symbols/kernel/oracle.h"

#include "base/text.h"

#include <bpf/bpf.h>
#include <names.skel.h>

#define MOST_ANSWERS 49152

void kernel_oracle_deinit(struct kernel_oracle *oracle)
{
	names_bpf__destroy(oracle->program);
	table_deinit(&oracle->answers);
	interner_deinit(&oracle->names);
}

static bool run(struct kernel_oracle *oracle, uint64_t address)
{
	LIBBPF_OPTS(bpf_test_run_opts, result);

	if (!oracle->program) {
		libbpf_print_fn_t print = libbpf_set_print(NULL);

		oracle->program = names_bpf__open_and_load();
		oracle->answers = TABLE(uint64_t, uint32_t);
		libbpf_set_print(print);
	}
	if (oracle->program)
		oracle->program->bss->address = address;
	oracle->is_refused =
		!oracle->program ||
		bpf_prog_test_run_opts(bpf_program__fd(oracle->program->progs.name_address), &result) != 0 ||
		result.retval != 0;
	return !oracle->is_refused;
}

const char *kernel_oracle_ask(struct kernel_oracle *oracle, uint64_t address)
{
	const uint32_t *known = table_get(&oracle->answers, &address);

	if (known)
		return interner_string(&oracle->names, *known);
	if (oracle->is_refused || !run(oracle, address) || address >= oracle->program->bss->code_end)
		return NULL;
	const char *name = oracle->program->bss->name;
	/* The kernel gives the first of an address's names. The list has the right one for a system call's twin, and
	 * the boot code's own name for a function only adds to it. */
	if (text_starts_with(name, "0x") || text_starts_with(name, "__ia32_"))
		return NULL;
	name += text_starts_with(name, "__pi_") ? strlen("__pi_") : 0;
	if (oracle->answers.len >= MOST_ANSWERS)
		table_deinit(&oracle->answers);
	uint32_t id = interner_add_string(&oracle->names, name);
	*(uint32_t *)table_put(&oracle->answers, &address, NULL) = id;
	return interner_string(&oracle->names, id);
}
