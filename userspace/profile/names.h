/* Finds functions and threads by what a user typed. */
#pragma once

#include "profile/profile.h"

/* True if `part` is in `text`, in any case and any script. */
bool names_contain(const char *text, const char *part);
/* "did you mean 'a' or 'b'?", from names that all differ; or NULL if none is near. The caller frees it. */
char *names_suggest(const struct string_vec *names, const char *wanted);
/* What to try when no function is called `wanted`: "did you mean 'a' or 'b'?", or how to list them all.
 * The caller frees it. */
char *names_advice(const struct profile *profile, const char *wanted);
