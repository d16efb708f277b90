/* Learns where a running JVM has put its generated code. */
#pragma once

#include "runtimes/runtime.h"

enum attachment hotspot_attach(const struct memory *memory, struct runtime_process *process, const char **refusal);
