/* Finds out whether anonymous code is a copy of the file whose place it has taken. */
#pragma once

#include "capture/errands.h"
#include "process/image.h"

/* Compares the two in an errand, which settles the mapping's origin, unless that is under way. `address` has run, so
 * the process has finished copying. */
void likeness_compare(struct errands *errands, const struct mapping *mapping, uint64_t address, uint32_t pid,
		      uint32_t tid);
