/* Reads the parked tasks of a process that goes on running. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Adds a thread and a sample for each: its `name` is the kind of task and its `label` the ID, and its stack ends in a
 * wait that gives the reason. Notes say what is missing. `*has_runtime` is set if the process could have tasks. */
MUST_USE struct error *parked_read(uint32_t pid, const char *process, struct profile *profile, bool *has_runtime);
/* Adds a note if the profile's frames show a runtime whose parked tasks it lacks. Returns the last such note, or NULL.
 */
const char *parked_add_notes(struct profile *profile);
