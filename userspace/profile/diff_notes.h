/* What the reader of a diff should know of its inputs. */
#pragma once

#include "profile/diff.h"

/* Adds to the notes of `to` those of the inputs, and one if unnamed frames of different builds are compared. */
void diff_notes_add(const struct diff_input *inputs, size_t count, struct profile *to);
