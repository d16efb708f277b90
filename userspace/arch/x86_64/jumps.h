/* The little that naming needs to know of x86-64's instructions and relocations. */
#pragma once

#include "base/cursor.h"

#include <elf.h>

/* No stub in a procedure linkage table is longer, and none crosses a multiple of it. */
#define STUB_SIZE_MAX 16

struct stub {
	enum { STUB_UNKNOWN, STUB_BY_SLOT, STUB_BY_INDEX } kind;
	uint64_t value; /* the address of the slot that it jumps through, or the index of its relocation */
};

enum slot_kind { SLOT_OTHER, SLOT_BY_SYMBOL, SLOT_BY_RESOLVER };

bool x86_is_native(const Elf64_Ehdr *header);
/* `code` starts at the address `start`, which is a multiple of STUB_SIZE_MAX from the start of the table. */
struct stub x86_decode_stub(struct cursor code, uint64_t start, uint64_t address);
enum slot_kind x86_slot_kind(uint32_t relocation_type);
/* True if `code`, at the address `start`, begins with a direct jump. */
bool x86_decode_jump(struct cursor code, uint64_t start, uint64_t *target);
