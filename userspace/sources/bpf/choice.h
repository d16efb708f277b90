/* Targets by --name, --unit and --container: what BPF is to look for, and the processes that fit already. */
#pragma once

#include "bpf/abi/choice.h"
#include "capture/options.h"

struct chosen {
	struct choice choice;
	struct VEC(char *) folders; /* of the cgroups */
	char *description;
};

/* It fails if a name fits nothing now, and suggests others. After an error too, the caller destroys it. */
MUST_USE struct error *chosen_create(const struct capture_options *options, struct chosen **chosen);
void chosen_destroy(struct chosen *chosen);
DEFINE_AUTO(chosen)

/* Appends the processes that fit now, other than this one. */
void chosen_list(const struct chosen *chosen, struct u32_vec *pids);
