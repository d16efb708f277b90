/* The goroutines of a live process. */
#pragma once

#include "runtimes/tasks.h"

extern const struct task_reader go_task_reader;
