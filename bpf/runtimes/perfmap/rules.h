/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Code that a perf map names keeps frame pointers. What is known of the exceptions depends on the processor. */
#pragma once

#include ARCH_HEADER(perfmap.h)
