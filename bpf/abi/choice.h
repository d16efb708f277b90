/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Targets that are chosen by the name of a process or of a cgroup. Both sides test a name in the same way. */
#pragma once

#include "bpf/core/ids.h"

#include <stdbool.h>

#define CHOICE_NAME_SIZE 16
#define CHOICE_MATCHERS 4
#define CHOICE_CGROUPS 16
#define CGROUP_NAME_WORDS 32

/* Some globs, as an automaton with one bit for each place between two of their characters. */
struct matcher {
	__u64 starts, ends;
	__u64 stars; /* places that any byte may stay in */
	__u64 steps[256]; /* for each byte, the places that it leads to from the one before */
};

struct choice {
	struct matcher matchers[CHOICE_MATCHERS];
	__u64 cgroups[CHOICE_CGROUPS]; /* see cgroup_key() */
};

INLINE bool choice_has_name(const volatile struct choice *choice, const char *name)
{
	__u64 found = 0;

	NOT_UNROLLED
	for (int i = 0; i < CHOICE_MATCHERS; i++) {
		const volatile struct matcher *matcher = &choice->matchers[i];
		__u64 places = matcher->starts;

		UNROLLED
		for (int at = 0; at < CHOICE_NAME_SIZE - 1; at++) {
			if (!name[at])
				break;
			places = (places << 1 & matcher->steps[(__u8)name[at]]) | (places & matcher->stars);
		}
		found |= places & matcher->ends;
	}
	return found;
}

/* A service that restarts gets a new cgroup, with the same name in the same parent. The name is padded with zeros. */
INLINE __u64 cgroup_key(__u64 parent_id, const __u64 *name)
{
	UNROLLED
	for (int i = 0; i < CGROUP_NAME_WORDS; i++)
		parent_id = mix(parent_id, name[i]);
	return finish_id(parent_id);
}
