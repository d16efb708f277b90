/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Telling which function an object in V8's heap stands for. A pointer to an object has its lowest bit set. */
#pragma once

#define V8_AT(walk, field) ((walk)->process.v8.at[V8_##field])

INLINE __u64 v8_load(struct runtime_walk *walk, __u64 object, __s64 offset)
{
	return runtime_word(walk, object - 1 + offset);
}

INLINE bool v8_copy(struct runtime_walk *walk, __u64 object, __u32 size)
{
	return runtime_read(walk, walk->v8.object, size, object - 1);
}

INLINE __u64 v8_copied(const struct runtime_walk *walk, __u32 offset)
{
	return WORD_AT(walk->v8.object + offset % V8_OBJECT_BYTES);
}

/* The type of an object that begins with this word, or -1. While the collector moves an object, the old copy begins
 * with the address of the new one, and is otherwise intact. */
VERIFIED_ONCE int v8_type(struct runtime_walk *walk, __u64 map)
{
	if (!MAY_RUN(v8, walk))
		return -1;
	map = map & 1 ? map : runtime_word(walk, map);
	__u64 tag = map ^ walk->salt, slot = mix(tag, 0) % V8_KNOWN_MAPS;

	if (walk->v8.types[slot].tag != tag) {
		walk->v8.types[slot].tag = walk->v8.types[slot].value = 0;
		if (map % 8 != 1 ||
		    !runtime_read(walk, &walk->v8.types[slot].value, 2, map - 1 + V8_AT(walk, MAP_TYPE)))
			return -1;
		walk->v8.types[slot].tag = tag;
	}
	return (__u16)walk->v8.types[slot].value;
}

INLINE int v8_type_of(struct runtime_walk *walk, __u64 object)
{
	return v8_type(walk, v8_load(walk, object, 0));
}

/* Describes a SharedFunctionInfo in the record, and returns V8_FUNCTION; or V8_NOTHING for a built-in's. */
VERIFIED_ONCE int v8_identify(struct runtime_walk *walk, __u64 shared)
{
	if (!MAY_RUN(v8, walk) || !v8_copy(walk, shared, 64) ||
	    v8_type(walk, v8_copied(walk, 0)) != V8_AT(walk, TYPE_SHARED))
		return V8_UNREADABLE;
	struct v8_record *record = &walk->v8.record;
	__u64 script = v8_copied(walk, V8_AT(walk, SHARED_SCRIPT));

	record->shared = shared;
	record->function = v8_copied(walk, V8_AT(walk, SHARED_FLAGS) + 4);
	v8_copy(walk, script, 72);
	int type = v8_type(walk, v8_copied(walk, 0));
	if (type == V8_AT(walk, TYPE_DEBUG_INFO))
		v8_copy(walk, v8_copied(walk, V8_AT(walk, DEBUG_INFO_SCRIPT)), 72);
	else if (type != V8_AT(walk, TYPE_SCRIPT))
		return type == V8_AT(walk, TYPE_ODDBALL) ? V8_NOTHING : V8_UNREADABLE;
	record->script = v8_number(v8_copied(walk, V8_AT(walk, SCRIPT_ID)));
	return V8_FUNCTION;
}

/* Whether `data`, of a function or of its baseline code, leads to this bytecode. */
VERIFIED_ONCE int v8_leads_to(struct runtime_walk *walk, __u64 data, __u64 bytecode)
{
	if (!MAY_RUN(v8, walk))
		return false;
	if (v8_type_of(walk, data) == V8_AT(walk, TYPE_CODE))
		data = v8_load(walk, data, V8_AT(walk, CODE_DATA));
	if (v8_type_of(walk, data) == V8_AT(walk, TYPE_INTERPRETER_DATA))
		data = v8_load(walk, data, 8);
	return data == bytecode;
}

INLINE void v8_copy_head(struct runtime_walk *walk, struct v8_head *head, __u64 holder, __s64 offset)
{
	runtime_read(walk, head, sizeof(*head), v8_load(walk, holder, offset) - 1);
}

/* Adds a frame of the function that was identified last, or of no function. */
VERIFIED_ONCE int v8_push(struct runtime_walk *walk, __u32 kind, __u32 position)
{
	if (!MAY_RUN(v8, walk))
		return 0;
	struct v8_record *record = &walk->v8.record;
	__u64 key = mix(walk->salt, kind);

	walk->v8.has_function |= kind != V8_LABELS;
	record->kind = kind;
	record->isolate = mix(walk->salt, walk->tid);
	record->code = walk->v8.code;
	record->code_data = walk->v8.code_data;
	if (kind >= V8_FUNCTION)
		key = mix(mix(key, record->isolate), (__u64)record->script << 32 | record->function);
	key = finish_id(kind > V8_FUNCTION ? mix(key, walk->v8.code_identity) : key);
	if (!code_is_known(walk, key)) {
		record->record = (struct code_record){ .key = key, .runtime = RUNTIME_v8, .is_lasting = true };
		if (kind == V8_OPTIMISED) {
			v8_copy_head(walk, &record->positions, record->code, V8_AT(walk, CODE_POSITIONS));
			v8_copy_head(walk, &record->inlinings, record->code_data,
				     V8_AT(walk, ARRAY_START) + 8L * V8_AT(walk, DATA_INLININGS));
		}
		code_send(walk, &record->record, sizeof(*record));
	}
	runtime_push(walk, RUNTIME_v8, kind == V8_LABELS && position ? TAG_LABEL : TAG_JIT_FRAME, key, position);
	return 0;
}
