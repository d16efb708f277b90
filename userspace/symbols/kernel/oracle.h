/* Asks the running kernel for the name of one address. That takes microseconds, where /proc/kallsyms takes 50 ms. */
#pragma once

#include "base/interner.h"

/* A zeroed one is ready. */
struct kernel_oracle {
	struct names_bpf *program;
	bool is_refused; /* before Linux 5.16, or for lack of privileges */
	uint64_t code_start, code_end;
	struct table answers; /* from an address to its name */
	struct interner names;
};

void kernel_oracle_deinit(struct kernel_oracle *oracle);
/* The raw name of the function of the kernel proper at `address`. NULL if the list must tell. */
const char *kernel_oracle_ask(struct kernel_oracle *oracle, uint64_t address);
/* The name of the BPF program that is at `address` now, or NULL. It is valid until the next call. */
const char *kernel_oracle_ask_program(struct kernel_oracle *oracle, uint64_t address);
