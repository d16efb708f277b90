/* Merges the threads of a profile. */
#pragma once

#include "profile/profile.h"

enum grouping {
	GROUP_BY_THREAD, /* changes nothing */
	GROUP_BY_PROCESS,
	GROUP_BY_NAME, /* threads of one name, in processes of one name */
	GROUP_BY_ALL, /* one thread, with a marker frame for each process name at the root of its stacks */
};

/* May replace `*profile`. */
void profile_group(struct profile **profile, enum grouping grouping);
