/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Giving a CPython code object a key, and sending a copy of its names the first time. */
#pragma once

#include "bpf/core/count.h"

/* Of a name or a path, in a 3.11 code object's key. */
#define PYTHON_HASHED_WORDS 10
#define PYTHON_HASHED_BYTES 128

/* `is_current` is a constant wherever these are inlined. Only a sleepable program may pass false. */
struct python_reader {
	struct walk *walk;
	struct task_struct *task;
};

INLINE bool python_read(const struct python_reader *reader, bool is_current, void *to, __u32 size, __u64 address)
{
	return !(is_current ? bpf_probe_read_user(to, size, (void *)address)
			    : bpf_copy_from_user_task(to, size, (void *)address, reader->task, 0));
}

/* 0 if it cannot be read: both helpers zero their buffer then. */
INLINE __u64 python_word(const struct python_reader *reader, bool is_current, __u64 address)
{
	__u64 word;

	python_read(reader, is_current, &word, sizeof(word), address);
	return word;
}

/* An object may be shorter than `size`, which is a power of two, and the page after it absent. */
INLINE void python_read_piece(const struct python_reader *reader, bool is_current, struct python_piece *piece, void *to,
			      __u64 size, __u64 address)
{
	__u64 in_page = COPY_PAGE - address % COPY_PAGE;

	piece->address = address;
	piece->size = size;
	if (python_read(reader, is_current, to, size, address))
		return;
	in_page = in_page < size ? in_page : 0;
	OPAQUE(in_page);
	piece->size = python_read(reader, is_current, to, in_page & (size - 1), address) ? in_page : 0;
}

/* User space has checked that each field lies within the buffer. The mask is for the verifier, to which the whole
 * walk is one buffer. */
INLINE __u64 python_field(const __u8 *buffer, __u32 offset)
{
	return *(const __u64 *)(buffer + offset % PYTHON_BUFFER);
}

INLINE __u64 python_code_field(const struct python_walk *python, __u32 offset)
{
	return python_field(python->record.snapshot.identity, offset - python_identity_offset(&python->process.layout));
}

/* Without branches, which the verifier would follow one by one. The bytes after a string's end belong to another. */
INLINE __u64 python_hash_string(__u64 hash, const struct python_walk *python, const __u8 *string)
{
	__u64 length = python_field(string, python->process.layout.at.string_length);
	const __u64 *text = (const __u64 *)(string + python->process.layout.at.string_ascii % 64);

#pragma unroll
	for (__u64 i = 0; i < PYTHON_HASHED_WORDS; i++) {
		__s64 beyond = i * 8 - length;

		OPAQUE(beyond);
		hash = mix(hash, text[i] & (beyond >> 63));
	}
	return hash;
}

/* With no serial number, a new 3.11 object can be the same in every byte, and point to new strings in old places. */
INLINE __u64 python_hash_names(const struct python_reader *reader, bool is_current)
{
	struct python_walk *python = &reader->walk->python;
	struct python_snapshot *copy = &python->record.snapshot;
	const struct python_offsets *at = &python->process.layout.at;
	__u64 file = python_code_field(python, at->code_file);

	if (file != python->file) {
		python_read_piece(reader, is_current, &copy->file_piece, copy->file, PYTHON_HASHED_BYTES, file);
		python->file = file;
		python->file_hash = python_hash_string(0, python, copy->file);
	}
	python_read_piece(reader, is_current, &copy->name_piece, copy->name, PYTHON_HASHED_BYTES,
			  python_code_field(python, at->code_name));
	return python_hash_string(python->file_hash, python, copy->name);
}

INLINE bool python_send_code(const struct python_reader *reader, bool is_current, __u64 code)
{
	struct python_walk *python = &reader->walk->python;
	struct python_snapshot *copy = &python->record.snapshot;
	const struct python_layout *layout = &python->process.layout;

	copy->key = python->key;
	copy->address = code;
	copy->identity_piece.address = code + python_identity_offset(layout);
	copy->identity_piece.size = PYTHON_IDENTITY_BYTES;
	python_read_piece(reader, is_current, &copy->name_piece, copy->name, sizeof(copy->name),
			  python_code_field(python, layout->at.code_name));
	python_read_piece(reader, is_current, &copy->file_piece, copy->file, sizeof(copy->file),
			  python_code_field(python, layout->at.code_file));
	copy->lines_piece.size = 0;
	if (settings.lines)
		python_read_piece(reader, is_current, &copy->lines_piece, copy->lines, sizeof(copy->lines),
				  python_code_field(python, layout->at.code_lines));
	return send_once(&python->record.header, sizeof(python->record) - (settings.lines ? 0 : sizeof(copy->lines)),
			 false);
}

/* Sets python->key, and makes sure that user space knows it. False if the object cannot be read. */
INLINE bool python_identify(const struct python_reader *reader, bool is_current, __u64 code)
{
	struct python_walk *python = &reader->walk->python;
	struct python_snapshot *copy = &python->record.snapshot;
	__u64 hash = mix(python->salt, code);

	if (code == python->code)
		return true;
	if (!python_read(reader, is_current, copy->identity, PYTHON_IDENTITY_BYTES,
			 code + python_identity_offset(&python->process.layout)))
		return false;
#pragma unroll
	for (int i = 0; i < PYTHON_IDENTITY_BYTES; i += 8)
		hash = mix(hash, python_field(copy->identity, i));
	if (python->process.layout.minor == 11)
		hash = mix(hash, python_hash_names(reader, is_current));
	python->code = code;
	python->key = finish_id(hash) & PYTHON_KEY_MASK;
	python->record.header.id = finish_id(hash);
	if (!is_known(python->record.header.id) && !python_send_code(reader, is_current, code))
		python->ring_was_full = true;
	return true;
}
