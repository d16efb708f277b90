/* The functions that --allocs and --leaks probe, by their raw names. */
#pragma once

#include "base/error.h"
#include "bpf/abi/shared.h"

#include <stdbool.h>

struct allocator {
	enum probe_role role;
	unsigned size_argument; /* from 1. calloc's other factor is its first argument, and so is an old address. */
};

MUST_USE bool allocator_find(const char *name, bool for_leaks, struct allocator *found);
