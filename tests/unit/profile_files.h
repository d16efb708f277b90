/* Profiles to and from bytes, and as text that can be compared. */
#pragma once

#include "formats/format.h"
#include "formats/read.h"

/* What reading gave. The texts are "" if there is none. */
struct outcome {
	struct profile *profile;
	char error[512], warnings[1024];
};

struct outcome outcome_of_bytes(const void *bytes, size_t size, const char *metric);
void outcome_deinit(struct outcome *outcome);
#define AUTO_OUTCOME CLEANUP(outcome_deinit) struct outcome

/* A NUL byte follows the bytes. */
struct byte_vec bytes_of_profile(const struct profile *profile, profile_writer *write, struct write_options options,
				 unsigned output_flags);

/* Everything in the profile, spelled so that the numbers of its frames, stacks and samples do not matter. */
char *spell_profile(const struct profile *profile, bool with_timeline);
