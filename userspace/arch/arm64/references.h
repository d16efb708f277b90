/* What an arm64 function's instructions name. arch.h describes these. */
#pragma once

#include "arch/arch.h"

void arm64_list_references(struct cursor code, uint64_t start, struct references *references);
bool arm64_find_thread_local(struct cursor code, uint64_t start, struct thread_local *place);
uint32_t arm64_measure_prologue(struct cursor code, uint32_t *length);
