/* The little that naming needs to know of x86-64's instructions. arch.h describes these. */
#pragma once

#include "arch/arch.h"

struct stub x86_decode_stub(struct cursor table, uint64_t start, uint64_t address);
bool x86_decode_jump(struct cursor code, uint64_t start, uint64_t *target);
struct branch x86_decode_branch(struct cursor *code, uint64_t start);
