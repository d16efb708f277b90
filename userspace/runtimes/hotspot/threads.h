/* The names of Java's threads, which are Strings in its heap. */
#pragma once

#include "runtimes/runtime.h"

void hotspot_name_threads(const struct memory *memory, const struct runtime_process *process,
			  struct named_thread *threads, size_t count);
