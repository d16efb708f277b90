/* flametap doctor -p: the runtimes in a process, and what a recording of it will show. */
#pragma once

#include "base/error.h"

#include <stdint.h>

MUST_USE struct error *doctor_examine_process(uint32_t pid);
