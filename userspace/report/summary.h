/* What `record` prints on standard error when it ends. */
#pragma once

#include "profile/profile.h"

/* The ten hottest functions, the waits, calls and bytes if there are any, what became of the samples, and the notes.
 * The caller frees it. */
char *summary_text(const struct profile *profile);
