/* Turns the names that runtimes give their code into frames. All tiers of one function differ in `kind` alone. */
#pragma once

#include "profile/profile.h"

#define JIT_MODULE "[jit]"

/* With `signatures`, a Java method keeps its parameter list. A name of no known form is kept as it is. */
struct frame jit_name_frame(struct profile *profile, const char *name, bool signatures);
