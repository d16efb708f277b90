/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Giving a CPython code object a key, and sending a copy of its names the first time. */
#pragma once

/* Of a name or a path, in a code object's key before 3.12. */
#define PYTHON_HASHED_WORDS 10
#define PYTHON_HASHED_BYTES 128

/* User space has checked that each field lies within the buffer. The mask is for the verifier, to which the whole
 * walk is one buffer. */
INLINE __u64 python_field(const __u8 *buffer, __u32 offset)
{
	return WORD_AT(buffer + offset % PYTHON_BUFFER);
}

INLINE __u64 python_code_field(const struct target *target, __u32 offset)
{
	return python_field(target->walk->python.snapshot.identity,
			    offset - python_identity_offset(&target->walk->process.python.layout));
}

/* Without branches, which the verifier would follow one by one. The bytes after a string's end belong to another. */
INLINE __u64 python_hash_string(__u64 hash, const struct target *target, const __u8 *string)
{
	__u64 length = python_field(string, target->walk->process.python.layout.at.string_length);
	const __u8 *text = string + target->walk->process.python.layout.at.string_ascii % 64;

	UNROLLED
	for (__u64 i = 0; i < PYTHON_HASHED_WORDS; i++) {
		__s64 beyond = i * 8 - length;

		OPAQUE(beyond);
		hash = mix(hash, WORD_AT(text + i * 8) & (beyond >> 63));
	}
	return hash;
}

/* With no serial number, a new object can be the same in every byte, and point to new strings in old places. */
INLINE __u64 python_hash_names(const struct target *target, bool is_current)
{
	struct python_walk *python = &target->walk->python;
	struct python_snapshot *copy = &python->snapshot;
	const struct python_offsets *at = &target->walk->process.python.layout.at;
	__u64 file = python_code_field(target, at->code_file);

	if (file != python->file) {
		target_read_piece(target, is_current, &copy->file_piece, copy->file, PYTHON_HASHED_BYTES, file);
		python->file = file;
		python->file_hash = python_hash_string(0, target, copy->file);
	}
	target_read_piece(target, is_current, &copy->name_piece, copy->name, PYTHON_HASHED_BYTES,
			  python_code_field(target, at->code_name));
	return python_hash_string(python->file_hash, target, copy->name);
}

INLINE void python_send_code(const struct target *target, bool is_current, __u64 code)
{
	struct python_walk *python = &target->walk->python;
	struct python_snapshot *copy = &python->snapshot;
	const struct python_layout *layout = &target->walk->process.python.layout;

	copy->record = (struct code_record){ .key = python->key, .runtime = RUNTIME_python };
	copy->address = code;
	copy->identity_piece.address = code + python_identity_offset(layout);
	copy->identity_piece.size = PYTHON_IDENTITY_BYTES;
	target_read_piece(target, is_current, &copy->name_piece, copy->name, sizeof(copy->name),
			  python_code_field(target, layout->at.code_name));
	target_read_piece(target, is_current, &copy->file_piece, copy->file, sizeof(copy->file),
			  python_code_field(target, layout->at.code_file));
	copy->lines_piece.size = 0;
	if (target->walk->wants_lines)
		target_read_piece(target, is_current, &copy->lines_piece, copy->lines, sizeof(copy->lines),
				  python_code_field(target, layout->at.code_lines));
	code_send(target->walk, &copy->record, sizeof(*copy) - (target->walk->wants_lines ? 0 : sizeof(copy->lines)));
}

/* Sets python->key, and makes sure that user space knows it. False if the object cannot be read. */
INLINE bool python_identify(const struct target *target, bool is_current, __u64 code)
{
	struct python_walk *python = &target->walk->python;
	struct python_snapshot *copy = &python->snapshot;
	__u64 hash = mix(mix(target->walk->salt, target->walk->window), code);

	if (code == python->code)
		return true;
	if (!target_read(target, is_current, copy->identity, PYTHON_IDENTITY_BYTES,
			 code + python_identity_offset(&target->walk->process.python.layout)))
		return false;
	UNROLLED
	for (int i = 0; i < PYTHON_IDENTITY_BYTES; i += 8)
		hash = mix(hash, python_field(copy->identity, i));
	if (target->walk->process.python.layout.minor <= 11)
		hash = mix(hash, python_hash_names(target, is_current));
	python->code = code;
	python->key = finish_id(hash);
	if (!code_is_known(target->walk, python->key))
		python_send_code(target, is_current, code);
	return true;
}
