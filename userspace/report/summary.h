/* What `record` prints on standard error when it ends. */
#pragma once

#include "profile/profile.h"

/* The ten hottest functions, the waits, calls and bytes if there are any, what became of the samples, and the notes. */
void summary_print(const struct profile *profile);
