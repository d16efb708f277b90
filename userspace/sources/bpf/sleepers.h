/* Samples the threads that were waiting before the recording began. */
#pragma once

#include "sources/bpf/drain.h"

/* The drain must have started. A thread whose memory does not answer gets an incomplete stack. */
MUST_USE struct error *sleepers_sample(const struct program *program, struct drain *drain);
