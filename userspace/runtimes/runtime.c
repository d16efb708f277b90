#include "runtimes/runtime.h"

const struct runtime *const runtime_table[RUNTIME_COUNT] = {
#define RUNTIME(name) &name##_runtime,
#include "bpf/runtimes/runtimes.def"
};
