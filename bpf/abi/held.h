/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and user space share for --leaks. An owner is a hash that stands for a process from one exec to the next. */
#pragma once

#include "bpf/abi/shared.h"

struct held_key {
	__u64 owner, address;
};

/* An allocation that got a stack, and has not been freed. */
struct held_block {
	struct count_key key; /* without a thread, if the ring was full */
	__u64 weight; /* the bytes that it stands for */
	__u64 window; /* that of its IDs */
};

enum holding_change {
	HOLDING_UNMAPPED, /* the old range */
	HOLDING_MAPPED, /* the new one */
	HOLDING_REMAPPED,
	HOLDING_EXITED,
	HOLDING_EXECUTED,
};

/* Mappings can be split and merged, which is left to user space. */
struct holding_record {
	struct record_header header; /* its ID is the owner */
	__u64 change; /* enum holding_change */
	__u64 old_address, old_size, address, size;
	struct count_key key;
};

/* A thread's outermost call of an allocator. */
struct allocator_call {
	__u64 sp; /* 0 once it has returned */
	__u64 pc, return_address;
	__u64 role; /* enum probe_role */
	__u64 first_argument, size, old_size;
	__u64 replaces; /* mmap: it takes the place of whatever was there */
	struct held_block block, old_block; /* each has a weight of 0 if there is none */
};
