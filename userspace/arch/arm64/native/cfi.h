/* What call frame information means on arm64. */
#pragma once

#include "unwind/cfi_frame.h"

extern const struct cfi_reader arm64_cfi;
