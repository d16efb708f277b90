/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Giving a PHP function a key, and sending a copy of its names the first time. Each request may compile other functions
 * into the same memory, so the key has no address in it. */
#pragma once

/* The mask is for the verifier. */
INLINE __u64 php_field(const struct runtime_walk *walk, __u32 offset)
{
	return WORD_AT((const __u8 *)&walk->php.function + (offset & 0xf8));
}

INLINE __u32 php_instruction_count(const struct runtime_walk *walk)
{
	__u32 offset = walk->process.php.at.code_count;

	return php_field(walk, offset) >> offset % 8 * 8;
}

/* PHP has hashed most strings. Its hash is weak, but the key has the function's lines and size too. */
INLINE __u64 php_hash_string(const struct target *target, bool is_current, __u64 address)
{
	__u64 words[PHP_TAIL_WORDS];

	if (!address)
		return 0;
	target_read(target, is_current, words, sizeof(struct php_string), address);
	__u64 length = words[2], hash = mix(words[1], length);

	if (words[1])
		return hash;
	/* The end, which may reach into the header. */
	target_read(target, is_current, words, sizeof(words),
		    address + (length < 8 ? 0 : sizeof(struct php_string) + length - sizeof(words)));
	UNROLLED
	for (int i = 0; i < PHP_TAIL_WORDS; i++)
		hash = mix(hash, words[i]);
	return hash;
}

INLINE void php_send_code(const struct target *target, bool is_current, __u64 key, __u64 file, __u32 first_line)
{
	struct php_walk *php = &target->walk->php;
	struct php_snapshot *copy = &php->snapshot;

	copy->record = (struct code_record){ .key = key, .runtime = RUNTIME_php };
	copy->first_line = first_line;
	target_read_piece(target, is_current, &copy->name_piece, copy->name, sizeof(copy->name), php->function.name);
	target_read_piece(target, is_current, &copy->class_piece, copy->class, sizeof(copy->class), php->class_name);
	target_read_piece(target, is_current, &copy->file_piece, copy->file, sizeof(copy->file), file);
	code_send(target->walk, &copy->record, sizeof(*copy));
}

/* The key of php->function, which user space then knows. */
INLINE __u64 php_identify(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct php_walk *php = &walk->php;
	const struct php_layout *at = &walk->process.php.at;
	__u64 file = php_field(walk, at->code_file), lines = php_field(walk, at->code_lines);

	if (php->function.class != php->class) {
		php->class = php->function.class;
		php->class_name = php->class ? target_word(target, is_current, php->class + PHP_CLASS_NAME) : 0;
		php->class_hash = php_hash_string(target, is_current, php->class_name);
	}
	if (file != php->file) {
		php->file = file;
		php->file_hash = php_hash_string(target, is_current, file);
	}
	__u64 key = mix(mix(walk->salt, php_hash_string(target, is_current, php->function.name)), php->class_hash);

	key = finish_id(mix(mix(mix(key, php->file_hash), lines), php_instruction_count(walk)));
	if (!code_is_known(walk, key))
		php_send_code(target, is_current, key, file, lines);
	return key;
}
