/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The hash behind IDs and keys. */
#pragma once

#include "bpf/arch/arch.h"

#include <linux/types.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

INLINE __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * GOLDEN_RATIO;
	return hash ^ hash >> 29;
}

INLINE __u64 finish_id(__u64 hash)
{
	return mix(hash, hash >> 32) | 1ULL << 63;
}
