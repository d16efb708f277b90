#include "runtimes/runtime.h"

const struct runtime go_runtime = { .label = "Go" };
