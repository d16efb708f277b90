/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The C libraries' structs for a thread on arm64, which end at the thread pointer. */
#pragma once

#define LARGEST_THREAD_STRUCT 4096

/* glibc's changes in size, but not in these offsets from its start. */
#define GLIBC_LEAST_THREAD_SIZE 0x6f0
#define GLIBC_USUAL_THREAD_SIZE 0x740
#define GLIBC_MOST_THREAD_SIZE 0x840
#define GLIBC_THREAD_ID 0xd0
#define GLIBC_FIRST_BLOCK 0x110 /* of values for pthread_getspecific() */
#define GLIBC_BLOCKS 0x310 /* pointers to that block and the others */

#define MUSL_VALUES (-0x58) /* from the thread pointer */
