/* Attaching the probe program to instructions. Closing the descriptor takes the probe out. */
#pragma once

#include <stdint.h>

/* `file` is a descriptor of the mapped inode. A `pid` of -1 means every process. Returns -1 with errno on failure. */
int uprobe_attach(int program, int file, uint64_t offset, uint64_t cookie, int pid);
