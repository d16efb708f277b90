/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and the host share about V8. The walk itself is in walk.h. */
#pragma once

enum v8_field {
#define STATED(name, symbols) V8_##name,
#define FIELD(name, ...) V8_##name,
#include "bpf/runtimes/v8/fields.def"
	V8_FIELD_COUNT
};

struct v8_process {
	__u64 markers; /* a bit for each type of frame that is not WebAssembly's */
	__u64 bytecode_sizes; /* the address of a table for each of three widths, or 0 */
	__u32 bytecode_count;
	__s16 at[V8_FIELD_COUNT];
};

enum v8_kind {
	V8_NOTHING,
	V8_UNREADABLE,
	V8_LABELS, /* the position is one of enum v8_label */
	V8_FUNCTION, /* it is V8_COMPILED, or else 1 plus an offset in the bytecode, or 0 */
	V8_BASELINE, /* it is an offset in the code */
	V8_OPTIMISED, /* likewise */
};

enum v8_label { V8_HIDDEN, V8_BUILTIN, V8_REGEXP, V8_WEBASSEMBLY };
#define V8_COMPILED 0x80000000U

/* The first bytes of an array at the time of the sample, or zeros. Code may die before the host reads it, and still
 * look whole when its arrays have given their places to others. */
struct v8_head {
	__u8 bytes[64];
};

/* The collector moves objects, so the two numbers are what the function is known by, and addresses only say where to
 * look for it. */
struct v8_record {
	struct code_record record;
	__u64 kind;
	__u64 isolate; /* differs between the threads that number their scripts apart */
	__u32 script, function;
	__u64 shared; /* its SharedFunctionInfo */
	__u64 code, code_data;
	struct v8_head positions, inlinings; /* of optimised code */
};

#define V8_CHUNK 1024
#define V8_OBJECT_BYTES 128
#define V8_KNOWN_MAPS 16
#define V8_KNOWN_CODE 512
#define V8_KNOWN_PAGES 32

struct v8_walk {
	/* The code that was found last. */
	__u64 start, code, code_data, code_identity;
	__s32 code_kind;
	__u32 has_function; /* among this sample's frames so far */
	__u64 pc, cursor, lowest; /* the search for it goes on between these two */
	struct v8_record record;
	__u8 object[V8_OBJECT_BYTES + 8];
	/* These last from one sample to the next, whatever its process. */
	struct {
		__u64 tag, value;
	} types[V8_KNOWN_MAPS], codeless[V8_KNOWN_PAGES];
	__u64 starts[V8_KNOWN_CODE];
	__u8 chunk[V8_CHUNK + 32];
};

/* The number in a small integer. A few fields of newer versions hold a plain one instead. */
INLINE __s32 v8_number(__u64 word)
{
	return (__s32)(word >> 32 ?: word);
}
