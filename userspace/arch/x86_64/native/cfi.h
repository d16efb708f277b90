/* What call frame information means on x86-64. */
#pragma once

#include "unwind/cfi_frame.h"

extern const struct cfi_reader x86_cfi;
