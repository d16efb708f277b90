/* Whatever flametap writes, it reads. Merging, grouping and escaping can take a profile past a reader's limit. */
#pragma once

#include "base/error.h"
#include "profile/writer.h"

/* An error if a file from `write` would be refused. It costs little unless the profile is near a limit. */
MUST_USE struct error *read_back_check(const struct profile *profile, profile_writer *write,
				       const struct write_options *options);
