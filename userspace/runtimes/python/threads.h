/* The names that the threading module gave. */
#pragma once

#include "runtimes/runtime.h"

void python_name_threads(const struct memory *memory, const struct runtime_process *process,
			 struct named_thread *threads, size_t count);
