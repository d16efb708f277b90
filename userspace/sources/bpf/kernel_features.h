/* The parts of BPF that our programs use, and which of them the running kernel lacks. */
#pragma once

#include "base/error.h"

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

/* Looks for their names in the kernel's BTF, which needs no privileges and is right about backports. */
MUST_USE struct error *kernel_features_declared(void);
/* Asks the kernel to load a small program that uses each. This also finds what was configured out. */
MUST_USE struct error *kernel_features_usable(void);
