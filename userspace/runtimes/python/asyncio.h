/* asyncio's tasks in a live process, each with its chain of awaits. */
#pragma once

#include "runtimes/tasks.h"

extern const struct task_reader python_task_reader;
