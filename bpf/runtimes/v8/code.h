/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finding the code object that holds an address. A function does not tell: the code that runs may have been entered in
 * a loop, or given up since. So this looks back for the object's header, which is aligned and begins with a pointer to
 * its map, and asks that header and object agree with each other and with the address. */
#pragma once

#define V8_PAGE (256 << 10)
#define V8_CODE_ALIGNMENT 32
#define V8_MOST_TRIES (2 * V8_PAGE / V8_CHUNK)

/* True if a code object's instructions begin at `start`. It sets walk->v8.start too, if they include the pc. */
VERIFIED_ONCE int v8_try_code(struct runtime_walk *walk, __u64 start)
{
	if (!MAY_RUN(v8, walk))
		return false;
	__u64 stream = start - V8_AT(walk, STREAM_START) + 1, code = stream;

	if (!v8_copy(walk, stream, 64) || v8_type(walk, v8_copied(walk, 0)) != V8_AT(walk, TYPE_STREAM))
		return false;
	if (V8_AT(walk, STREAM_CODE)) {
		__u64 map = v8_copied(walk, 0);

		code = v8_copied(walk, V8_AT(walk, STREAM_CODE));
		v8_copy(walk, code, 64);
		/* While it is being moved, the Code may already lead to the new copy. */
		if (v8_copied(walk, V8_AT(walk, CODE_STREAM)) != stream &&
		    v8_copied(walk, V8_AT(walk, CODE_STREAM)) != map + 1)
			return true;
	}
	__u32 size = v8_copied(walk, V8_AT(walk, CODE_SIZE));
	walk->v8.start = walk->v8.pc - start < size ? start : 0;
	walk->v8.code = code;
	walk->v8.code_kind = v8_copied(walk, V8_AT(walk, CODE_FLAGS)) & V8_AT(walk, KIND_MASK);
	walk->v8.code_data = v8_copied(walk, V8_AT(walk, CODE_DATA));
	walk->v8.code_identity =
		mix(mix(mix(start, size), walk->v8.code_data), v8_copied(walk, V8_AT(walk, CODE_POSITIONS)));
	return true;
}

enum v8_search { V8_SEARCH_ON, V8_SEARCH_ENDED, V8_SEARCH_FOUND };

/* Moves the cursor down, within one chunk, to a word that looks like a pointer to an object. It has no branches for the
 * verifier to follow. */
VERIFIED_ONCE int v8_search_chunk(struct runtime_walk *walk)
{
	if (!MAY_RUN(v8, walk))
		return V8_SEARCH_ENDED;
	__u64 chunk = (walk->v8.cursor - 1) & -V8_CHUNK, nearest = 0;

	if (walk->v8.cursor <= walk->v8.lowest || !runtime_read(walk, walk->v8.chunk, V8_CHUNK, chunk))
		return V8_SEARCH_ENDED;
	__u64 first = (__u64)-V8_AT(walk, STREAM_START) % V8_CODE_ALIGNMENT, limit = walk->v8.cursor - chunk - first;
	UNROLLED
	for (__u64 at = 0; at < V8_CHUNK; at += V8_CODE_ALIGNMENT) {
		__u64 differs = (WORD_AT(walk->v8.chunk + first + at) & 0xffff000000000007ULL) ^ 1;
		__s64 fits = (differs - 1) & ~differs & (at - limit);

		OPAQUE(fits);
		nearest ^= (nearest ^ (at + 1)) & fits >> 63;
		OPAQUE(nearest);
	}
	walk->v8.cursor = nearest ? chunk + first + nearest - 1 : chunk;
	return nearest ? V8_SEARCH_FOUND : V8_SEARCH_ON;
}

static long v8_search(__u32 round, const struct target *target)
{
	struct runtime_walk *walk = target->walk;
	int found = v8_search_chunk(walk);

	return found == V8_SEARCH_ENDED ||
	       (found == V8_SEARCH_FOUND && v8_try_code(walk, walk->v8.cursor + V8_AT(walk, STREAM_START)));
}

/* Sets walk->v8.start, to 0 for a built-in or WebAssembly. Their pages are searched once in a window. */
VERIFIED_ONCE int v8_find_code(struct runtime_walk *walk, __u64 pc)
{
	if (!MAY_RUN(v8, walk))
		return 0;
	struct v8_walk *v8 = &walk->v8;
	__u64 tag = mix(walk->salt + walk->window, pc / V8_PAGE), page = tag % V8_KNOWN_PAGES;
	__u64 lowest = v8->codeless[page].tag == tag ? v8->codeless[page].value : pc & -V8_PAGE;
	__u64 slot = mix(walk->salt, pc / 256) % V8_KNOWN_CODE;

	v8->start = 0;
	v8->pc = pc;
	v8->lowest = lowest;
	if (pc < lowest || (pc - v8->starts[slot] < V8_PAGE && v8_try_code(walk, v8->starts[slot]) && v8->start))
		return 0;
	v8->cursor = pc;
	v8->code = 0;
	walker_loop(V8_MOST_TRIES, v8_search, &(struct target){ walk });
	if (v8->start) {
		v8->starts[slot] = v8->start;
	} else if (!v8->code && v8->cursor <= lowest) {
		v8->codeless[page].tag = tag;
		v8->codeless[page].value = pc + 1;
	}
	return 0;
}

INLINE bool v8_found_javascript(const struct runtime_walk *walk)
{
	return walk->v8.start && walk->v8.code_kind >= V8_AT(walk, KIND_BASELINE);
}

/* The SharedFunctionInfo of the optimised code that was found. Newer versions wrap it. */
VERIFIED_ONCE int v8_find_owner(struct runtime_walk *walk)
{
	if (!MAY_RUN(v8, walk))
		return 0;
	walk->term = v8_load(walk, walk->v8.code_data, V8_AT(walk, ARRAY_START) + 8L * V8_AT(walk, DATA_SHARED));
	if (v8_type_of(walk, walk->term) != V8_AT(walk, TYPE_SHARED))
		walk->term = v8_load(walk, walk->term, 8);
	return 0;
}
