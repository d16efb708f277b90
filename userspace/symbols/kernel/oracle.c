#include "symbols/kernel/oracle.h"

#include "base/memory.h"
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

static bool run(const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_test_run_opts, result);

	return bpf_prog_test_run_opts(bpf_program__fd(program), &result) == 0 && result.retval == 0;
}

/* 0 if there is none. */
static uint64_t address_of(const struct kernel_oracle *oracle, const char *name)
{
	snprintf(oracle->program->bss->name, sizeof(oracle->program->bss->name), "%s", name);
	return run(oracle->program->progs.find_address) ? oracle->program->bss->address : 0;
}

/* Valid until the next look-up. "" if there is none. */
static const char *name_of(const struct kernel_oracle *oracle, uint64_t address)
{
	const char *name = oracle->program->bss->name;

	oracle->program->bss->address = address;
	return run(oracle->program->progs.find_name) && !text_starts_with(name, "0x") ? name : "";
}

static bool is_ready(struct kernel_oracle *oracle)
{
	if (oracle->program || oracle->is_refused)
		return !oracle->is_refused;
	libbpf_print_fn_t print = libbpf_set_print(NULL);
	oracle->program = names_bpf__open_and_load();
	libbpf_set_print(print);
	oracle->answers = TABLE(uint64_t, uint32_t);
	oracle->code_start = oracle->program ? address_of(oracle, "_stext") : 0;
	oracle->code_end = oracle->program ? address_of(oracle, "_etext") : 0;
	oracle->is_refused = !oracle->code_end;
	return !oracle->is_refused;
}

static bool is_in_core(const struct kernel_oracle *oracle, uint64_t address)
{
	return address >= oracle->code_start && address < oracle->code_end;
}

/* The kernel gives the first of an address's names. That may be the boot code's for it, or a system call's 32-bit twin.
 */
static uint32_t add_best_name(struct kernel_oracle *oracle, uint64_t address)
{
	AUTO_FREE char *name = mem_string(name_of(oracle, address));

	if (text_starts_with(name, "__ia32_")) {
		AUTO_FREE char *twin = mem_printf("__x64_%s", name + strlen("__ia32_"));

		if (address_of(oracle, twin) == address_of(oracle, name))
			return interner_add_string(&oracle->names, twin);
	}
	return interner_add_string(&oracle->names, name + (text_starts_with(name, "__pi_") ? strlen("__pi_") : 0));
}

const char *kernel_oracle_ask(struct kernel_oracle *oracle, uint64_t address)
{
	bool added;

	if (!is_ready(oracle) || !is_in_core(oracle, address))
		return NULL;
	if (oracle->answers.len >= MOST_ANSWERS)
		table_deinit(&oracle->answers);
	uint32_t *id = table_put(&oracle->answers, &address, &added);
	if (added)
		*id = add_best_name(oracle, address);
	return *id ? interner_string(&oracle->names, *id) : NULL;
}

const char *kernel_oracle_ask_program(struct kernel_oracle *oracle, uint64_t address)
{
	const char *name = is_ready(oracle) && !is_in_core(oracle, address) ? name_of(oracle, address) : "";

	return text_starts_with(name, "bpf_") && !strchr(name, '[') ? name : NULL;
}
