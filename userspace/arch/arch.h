/* All that the host knows of a processor. It is picked by a file's e_machine, so a recording can be named on a machine
 * of another kind. Code outside arch/ includes no other header of it. */
#pragma once

#include "base/cursor.h"
#include "bpf/abi/tls.h"
#include "elf/elf_file.h"
#include "unwind/functions.h"

#define ARCH_STUB_SIZE_MAX 32
#define ARCH_ARGUMENTS 6

struct cfi_reader;
struct row_writer;

/* A stub in a procedure linkage table. */
struct stub {
	enum { STUB_UNKNOWN, STUB_BY_SLOT, STUB_BY_INDEX } kind;
	uint64_t value; /* the address of the slot that it jumps through, or the index of its relocation */
};

/* What an instruction does to the flow of control. A call does nothing to it. */
struct branch {
	enum {
		BRANCH_NONE,
		BRANCH_UNKNOWN, /* it could not be decoded */
		BRANCH_RETURN,
		BRANCH_ALWAYS,
		BRANCH_SOMETIMES,
		BRANCH_BY_SLOT, /* through the global offset table */
		BRANCH_ELSEWHERE, /* a trap, or any other indirect jump */
	} kind;
	uint64_t target;
};

/* What an instruction names. Branches and jumps count only if they leave the function. */
struct reference {
	enum {
		REFERS_TO_DATA, /* `value` is its address */
		REFERS_TO_ADDRESS, /* the same, where an address is worked out before it is used, as on arm64 */
		REFERS_TO_FIELD, /* `value` is its offset from a pointer, other than to the stack */
		REFERS_BY_CALL, /* `value` is the address of code, here and below */
		REFERS_BY_JUMP,
		REFERS_BY_BRANCH,
	} kind;
	uint64_t value;
};

struct references VEC(struct reference);

/* Runs of code without rows. They are traced together, since a function's cold part may lie in another than its start.
 */
struct bare_code {
	struct function_ranges runs;
	struct byte_vec bytes; /* of one run after another */
	const struct u32_vec *functions; /* where symbols say that any begin, in order, here and elsewhere */
	bool is_excerpt; /* it may begin within a function, or an instruction */
	bool is_generated; /* so it has calling conventions of its own, and keeps frame pointers */
};

/* What sampling needs, above all unwind rows. It is in an architecture's folder native/, which is compiled only for a
 * host of that kind. */
struct arch_native {
	const struct cfi_reader *cfi;
	/* Derives rows for code that has none. */
	void (*trace)(const struct bare_code *code, struct row_writer *writer);
	/* True if `code` starts with what cannot be instructions. */
	bool (*is_data)(struct cursor code);
	/* True if `code` looks like a JIT's, which was compiled ahead of time. */
	bool (*is_generated)(struct cursor code);
	/* The size of the code at a file's entry point; or 0 if it returns, as no entry point does. It may set
	 * `callee` to the distance to a function that it calls. */
	uint32_t (*entry_size)(struct cursor code, uint32_t *callee);
	/* True if a function, of which `code` is the start, soon moves the stack pointer. May be NULL. */
	bool (*makes_frame)(struct cursor code);
	/* True if `code` begins a function that a coroutine's first frame returns to, though nothing called it. */
	bool (*starts_context)(struct cursor code);
	/* Writes rows for the part of a function that runs on a stack which it has begun to rewrite. It either hands
	 * control to an exception's handler, or resumes a saved context. */
	void (*mark_rewriting)(struct cursor function, uint32_t start, bool throws, struct row_writer *writer);
	uint8_t arguments[ARCH_ARGUMENTS]; /* of a C function, as enum unwind_register */
	uint8_t result;
	const char *const *probe_traps; /* the kernel's handlers of a uprobe's traps, up to a NULL */
	const char *const *interrupt_entries; /* likewise, its first functions in an interrupt */
};

extern const struct arch_native arch_native;

struct arch {
	uint16_t machine;
	uint8_t instruction_size; /* the least */

	/* `table` starts at the address `start` with a procedure linkage table's first byte, or is a part of one that
	 * starts a multiple of ARCH_STUB_SIZE_MAX into it, and at least that far before `address`. Decodes the stub
	 * there. */
	struct stub (*decode_stub)(struct cursor table, uint64_t start, uint64_t address);
	/* True if `code`, at the address `start`, begins with a direct jump. */
	bool (*decode_jump)(struct cursor code, uint64_t start, uint64_t *target);
	/* Steps over the instruction at the address `start`. */
	struct branch (*decode_branch)(struct cursor *code, uint64_t start);
	/* How far the function that starts `code` is sure to reach, by its own branches. May be NULL. */
	uint32_t (*function_size)(struct cursor code);
	/* Appends those of the function `code`, at the address `start`, in order. May be NULL, with the next two. */
	void (*list_references)(struct cursor code, uint64_t start, struct references *references);
	/* For a function that begins by loading a thread-local variable: where that is. */
	bool (*find_thread_local)(struct cursor code, uint64_t start, struct thread_local *place);
	/* The size of the frame that a function makes before it first branches, with the return address. Sets `length`
	 * to the bytes up to the end of that branch. */
	uint32_t (*measure_prologue)(struct cursor code, uint32_t *length);
	uint32_t jump_slot, global_data, indirect, relative; /* types of relocation */
};

/* NULL for a machine that has no row, and for a 32-bit file. */
const struct arch *arch_of(const struct elf_file *elf);
/* That of the running kernel. */
const struct arch *arch_of_host(void);
/* True if the name of a kernel function holds that of one of the host's `probe_traps`. */
bool arch_is_probe_trap(const char *function);
bool arch_is_interrupt_entry(const char *function);
