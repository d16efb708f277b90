/* Keeps the promise of a profile's timeline after threads or profiles were merged. */
#pragma once

#include "profile/profile.h"

/* Puts each thread's ticks in time order. It is quick when they already are. */
void timeline_restore_order(struct profile *profile);
