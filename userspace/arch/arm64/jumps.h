/* Where short pieces of arm64 code lead. arch.h describes these. */
#pragma once

#include "arch/arch.h"

struct stub arm64_decode_stub(struct cursor table, uint64_t start, uint64_t address);
bool arm64_decode_jump(struct cursor code, uint64_t start, uint64_t *target);
struct branch arm64_decode_branch(struct cursor *code, uint64_t start);
uint32_t arm64_function_size(struct cursor code);
