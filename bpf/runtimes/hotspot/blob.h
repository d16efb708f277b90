/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finding the piece of HotSpot's code cache that holds an address, and telling the host of code. */
#pragma once

#define HOTSPOT_FREE_SEGMENT 0xff
/* A hop goes back by up to 254 segments, but by fewer in a block that was put together from free ones. */
#ifdef __bpf__
#define HOTSPOT_MOST_HOPS 24
#else
#define HOTSPOT_MOST_HOPS 16384
#endif

/* Of the struct that lies `start` bytes into the header. 0 if the JVM has no such field. */
INLINE __u64 hotspot_field(const struct runtime_walk *walk, __u32 start, enum hotspot_field field)
{
	const struct hotspot_process *jvm = &walk->process.hotspot;
	__u64 half = jvm->widths[field] % 16 * 4;

	return WORD_AT(walk->hotspot.header + (start + jvm->values[field]) % HOTSPOT_HEADER_BYTES) &
	       ((1ULL << half << half) - 1);
}

INLINE __u64 hotspot_blob_field(const struct runtime_walk *walk, enum hotspot_field field)
{
	return hotspot_field(walk, walk->process.hotspot.values[JVM_HEAP_BLOCK], field);
}

/* A place in the blob is kept as an address or as an offset, by version. This gives the offset. */
INLINE __u32 hotspot_blob_place(const struct runtime_walk *walk, enum hotspot_field field)
{
	return hotspot_blob_field(walk, field) - walk->hotspot.blob * (walk->process.hotspot.widths[field] >> 3);
}

/* Sets `blob`, and reads its header. */
VERIFIED_ONCE int hotspot_find_blob(struct runtime_walk *walk, __u64 address)
{
	if (!MAY_RUN(hotspot, walk))
		return WALK_JIT_UNSURE;
	const struct hotspot_process *jvm = &walk->process.hotspot;
	__u8 *header = walk->hotspot.header;
	__u64 number = 0;

	UNROLLED
	for (__u64 i = 1; i < HOTSPOT_HEAPS; i++)
		number = hotspot_spans(&jvm->heaps[i].code, address) ? i : number;
	OPAQUE(number);
	const struct hotspot_heap *heap = &jvm->heaps[number % HOTSPOT_HEAPS];
	__u64 segment = (address - heap->code.start) >> heap->shift % 64;

	header[0] = 1;
	NOT_UNROLLED
	for (int hop = 0; hop < HOTSPOT_MOST_HOPS && header[0]; hop++) {
		if (!runtime_read(walk, header, 1, heap->map + segment) || header[0] == HOTSPOT_FREE_SEGMENT)
			return WALK_JIT_STALE;
		segment -= header[0];
	}
	if (header[0])
		return WALK_NOT_LOADED;
	__u64 block = heap->code.start + (segment << heap->shift % 64);
	__u32 size = (jvm->values[JVM_HEAP_BLOCK] + jvm->values[JVM_NMETHOD]) % HOTSPOT_HEADER_BYTES;

	walk->hotspot.blob = block + jvm->values[JVM_HEAP_BLOCK];
	/* A short stub may end the part of the heap that is mapped. */
	if (!runtime_read(walk, header, size, block) && !runtime_read(walk, header, 128, block))
		return WALK_JIT_STALE;
	return hotspot_field(walk, 0, JVM_BLOCK_IS_USED) ? WALK_ON : WALK_JIT_STALE;
}

/* Adds a frame of the code that walk->hotspot.record describes. */
VERIFIED_ONCE int hotspot_push(struct runtime_walk *walk, __u32 position)
{
	if (!MAY_RUN(hotspot, walk))
		return 0;
	struct hotspot_record *code = &walk->hotspot.record;
	__u64 key = finish_id(mix(mix(mix(walk->salt, code->address), code->identity), code->epoch));

	if (!code_is_known(walk, key)) {
		code->record = (struct code_record){ .key = key, .runtime = RUNTIME_hotspot, .is_lasting = true };
		code_send(walk, &code->record, sizeof(*code));
	}
	runtime_push(walk, RUNTIME_hotspot, TAG_JIT_FRAME, key, position);
	return 0;
}

INLINE void hotspot_describe(struct runtime_walk *walk, enum hotspot_kind kind, __u64 address, __u64 identity,
			     __u64 epoch)
{
	struct hotspot_record *code = &walk->hotspot.record;

	code->kind = kind;
	code->address = address;
	code->identity = identity;
	code->epoch = epoch;
}
