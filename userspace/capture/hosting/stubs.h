/* A copied stack comes without code, but only its code tells how to step out of a stub. An interpreter fills whole
 * mappings with copies of one stub, so one look serves for a mapping. */
#pragma once

#include "capture/errands.h"
#include "process/image.h"

/* Looks in an errand, which sets the origin's `stub_code`, unless that is under way. */
void stubs_examine(struct errands *errands, struct origin *origin, uint64_t return_address, uint32_t pid, uint32_t tid);
