/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and the host share about HotSpot. The walk itself is in walk.h. */
#pragma once

enum hotspot_field {
#define NEEDED(name, names) JVM_##name,
#define OPTIONAL(name, names) JVM_##name,
#include "bpf/runtimes/hotspot/fields.def"
	JVM_FIELD_COUNT
};

#define HOTSPOT_HEAPS 4
#define HOTSPOT_SYMBOLS 13
/* Enough for a heap block's header with an nmethod's, or for a ConstMethod. */
#define HOTSPOT_HEADER_BYTES 512

struct hotspot_span {
	__u64 start, size;
};

INLINE bool hotspot_spans(const struct hotspot_span *span, __u64 address)
{
	return address - span->start < span->size;
}

/* Part of the code cache. Its map has a byte for each segment, which tells how far back to look for the block's first.
 */
struct hotspot_heap {
	struct hotspot_span code;
	__u64 map, shift;
};

/* How the objects of the Java heap refer to each other, and how long their headers are. */
enum hotspot_option {
	HOTSPOT_NARROW_OOPS = 1 << 0,
	HOTSPOT_NARROW_CLASSES = 1 << 1,
	HOTSPOT_COMPACT_HEADERS = 1 << 2,
	HOTSPOT_ZGC = 1 << 3,
	HOTSPOT_ZGC_WITHOUT_GENERATIONS = 1 << 4,
};

struct hotspot_process {
	struct hotspot_heap heaps[HOTSPOT_HEAPS];
	struct hotspot_span interpreter;
	struct hotspot_span resumptions[2]; /* where it goes on after a call, and after deoptimisation */
	__u64 call_stub_return;
	__u64 bias; /* of libjvm.so */
	__u32 symbols[HOTSPOT_SYMBOLS]; /* in that file */
	__u32 options;
	__u32 values[JVM_FIELD_COUNT]; /* an offset, a size, or the address of a static field in the file */
	__u8 widths[JVM_FIELD_COUNT]; /* 0 if the JVM has no such field */
	__u8 has_tables; /* those two have been read */
};

enum hotspot_kind { HOTSPOT_INTERPRETED, HOTSPOT_COMPILED, HOTSPOT_STUB };

struct hotspot_record {
	struct code_record record;
	__u64 kind;
	__u64 address; /* of a Method, or else of a CodeBlob */
	__u64 identity; /* the Method's, the nmethod's ID, or the address of the stub's name */
	__u64 epoch; /* for a Method */
};

/* The state of a compiled method's frame at an interrupted instruction. BPF judges by the look of things, so the host
 * checks each of these against the code. */
enum hotspot_guess {
	HOTSPOT_NO_GUESS,
	HOTSPOT_BARE, /* there is only the return address */
	HOTSPOT_PUSHED, /* and the caller's frame pointer */
	HOTSPOT_UNSAVED, /* the frame has its size, but the frame pointer is not in it yet */
	HOTSPOT_FULL,
};

/* A frame's place is an offset in its blob, or 1 plus a bytecode index, or 0. A hidden frame only replaces the address.
 */
#define HOTSPOT_POSITION(place, guess) (((__u32)(place) + 1) << 3 | (guess))
#define HOTSPOT_HIDDEN 0
#define HOTSPOT_PLACE(position) (((position) >> 3) - 1)
#define HOTSPOT_GUESS(position) ((enum hotspot_guess)((position)&7))

/* The first eight bytes of a blob's name. */
#define HOTSPOT_NATIVE_WRAPPER 0x6e2065766974616eULL /* "native nmethod" */
#define HOTSPOT_STUB_ROUTINES 0x74756f5262757453ULL
#define HOTSPOT_DEOPTIMIZATION 0x696d6974706f6544ULL
#define HOTSPOT_UNCOMMON_TRAP 0x6e6f6d6d6f636e55ULL
#define HOTSPOT_ADAPTERS 0x204932432f433249ULL /* "I2C/C2I adapters" */

/* Classes are unloaded and redefined, so a Method's address is not enough. */
INLINE __u64 hotspot_method_identity(__u64 pool, __u64 code_size, __u64 name, __u64 signature)
{
	return mix(pool, code_size << 32 | name << 16 | signature);
}

/* A Symbol's first word has a random hash, and a count of references beside its length or its hash. */
INLINE __u64 hotspot_symbols_epoch(const struct hotspot_process *jvm, __u64 name, __u64 class, __u64 class_head)
{
	return mix(mix(name, class), class_head & ~(jvm->values[JVM_SYMBOL_LENGTH] ? 0xffffULL : 0xffff0000ULL));
}

struct hotspot_walk {
	__u64 blob;
	__u64 safe_pc; /* the last step came to this address from a callee that the JVM itself would walk through */
	__u64 name;
	struct hotspot_record record;
	__u8 header[HOTSPOT_HEADER_BYTES + 8];
};
