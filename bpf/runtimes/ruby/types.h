/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and the host share about Ruby. The walk itself is in walk.h. */
#pragma once

/* In bytes, named after the struct that they point into. 0 where a version has no such field. */
struct ruby_layout {
	__u16 version; /* the first that has it: 30402 for 3.4.2 */
	__u16 context_thread, frame_size;
	__u16 thread_vm, thread_context, thread_status, thread_queue, thread_is_queued, thread_unblock;
	__u16 body_location, body_first_line;
	/* Only the host needs the rest. */
	__u16 body_lines, body_line_count, body_line_index, body_parent, line_size, first_line_shift;
	__u16 definition_id, last_operator;
	__u16 string_embedded, string_has_length; /* or else an embedded one has that in its flags */
	__u16 class_pointer, class_path, class_attached, class_variables, singleton_flag;
	__u16 vm_shapes, shape_size, shape_name, shape_count, shape_parent;
	__u16 vm_main_thread, thread_name, thread_native, native_tid;
};

struct ruby_process {
	struct thread_local context; /* ruby_current_ec */
	__u64 symbols; /* the address of ruby_global_symbols.ids */
	__u64 vm; /* and of ruby_current_vm_ptr, or of a pointer to it */
	__u64 text, text_size;
	__u32 vm_heap, heap_flags; /* both 0 if collections cannot be seen */
	struct ruby_layout at;
};

/* These are the same in all versions, which scripts/ruby-layout checks. */
struct ruby_context {
	__u64 stack, stack_words, frame;
};

struct ruby_frame {
	__u64 pc, sp, iseq, self, environment;
};

/* An environment's address is that of its flags. */
struct ruby_environment {
	__u64 entry, outer, flags;
};

struct ruby_entry {
	__u64 flags, defined_class, definition, called_id, owner;
};

struct ruby_iseq {
	__u64 flags, wrapper, body;
};

struct ruby_body {
	__u32 type, size;
	__u64 instructions;
	__u8 rest[112];
};

struct ruby_location {
	__u64 path, base_label, label;
};

enum {
	RUBY_MAGIC_MASK = 0x7fff0001,
	RUBY_MAGIC_METHOD = 0x11110001,
	RUBY_MAGIC_TOP = 0x44440001,
	RUBY_MAGIC_CFUNC = 0x55550001,
	RUBY_MAGIC_IFUNC = 0x66660001,
	RUBY_MAGIC_RESCUE = 0x78880001,
	RUBY_MAGIC_DUMMY = 0x79990001,
	RUBY_FLAG_LOCAL = 0x2,
	RUBY_FLAG_FINISH = 0x20,
	/* Of an internal object's flags. */
	RUBY_MEMO_MASK = 0xf01f,
	RUBY_MEMO_SPECIALS = 0x201a,
	RUBY_MEMO_ENTRY = 0x601a,
	RUBY_MEMO_ISEQ = 0x701a,
};

/* The collector's own header is not installed, but rb_during_gc() tests this bit in every version. */
#define RUBY_DURING_GC 0x20

/* What tells a function from an earlier one in the same memory. */
INLINE __u64 ruby_body_identity(const struct ruby_body *body, const struct ruby_layout *at)
{
	const __u64 *words = (const __u64 *)body;
	__u64 hash = mix(mix(0, body->size), body->instructions), location = at->body_location / 8;

	return mix(mix(mix(hash, words[location % 16]), words[(location + 2) % 16]),
		   (__u32)words[at->body_first_line / 8 % 16]);
}

struct ruby_record {
	struct code_record record;
	__u64 body, identity; /* 0 for a C function */
	__u64 id; /* of a C function's name */
	__u64 owner; /* the class or module, or 0 */
	__u64 vm, wants_lines;
};

#define RUBY_BATCH 1024

struct ruby_walk {
	__u64 frame, end; /* the next control frame, or 0 before the first */
	__u64 scope; /* the next environment to look in for the method of `current`, or 0 */
	__u64 flags; /* of `current` */
	__u64 stack; /* the start of the VM stack */
	__u64 batch_start, values_start, values_size; /* environments that start within this size are in `values` */
	__u32 is_open; /* the run has frames */
	__u32 is_replaced; /* the next frame has given way to its `rescue` */
	__u32 lacks_line; /* the next frame's pc is stale */
	struct ruby_frame current;
	struct ruby_environment environment;
	struct ruby_entry entry;
	struct ruby_iseq iseq;
	struct ruby_body body;
	struct ruby_record record;
	__u8 batch[RUBY_BATCH + sizeof(struct ruby_frame)], values[RUBY_BATCH + sizeof(struct ruby_environment)];
};
