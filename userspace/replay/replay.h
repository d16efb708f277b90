/* Makes a profile of a perf.data file: follows its processes, finds their binaries on this machine, and walks and names
 * its stacks as a recording does. */
#pragma once

#include "formats/read.h"

/* For read_request.other_reader. Its options are a struct symbol_options. */
extern const struct reader replay_reader;
