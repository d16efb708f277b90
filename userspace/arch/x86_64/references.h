/* What a function's instructions name: for finding what a stripped file does not. See struct arch. */
#pragma once

#include "arch/arch.h"

void x86_list_references(struct cursor code, uint64_t start, struct references *references);
bool x86_find_thread_local(struct cursor code, uint64_t start, struct thread_local *place);
uint32_t x86_measure_prologue(struct cursor code, uint32_t *length);
