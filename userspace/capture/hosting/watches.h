/* The processes whose generated code a runtime keeps an eye on. The draining thread owns this. */
#pragma once

#include "process/image.h"

/* A zeroed struct is ready. */
struct watches VEC(struct image *);

void watches_deinit(struct watches *watches);
/* Tells the runtimes that a stack has generated code of this process. */
void watches_meet(struct watches *watches, struct image *image);
/* Returns when to call it again. */
uint64_t watches_update(struct watches *watches);
