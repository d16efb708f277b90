/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Giving a Perl sub, an eval or the main program a key, and sending a copy of its names the first time. */
#pragma once

#include "bpf/runtimes/perl/constants.h"

INLINE __u64 perl_body(const struct target *target, bool is_current, __u64 value, __u64 offset)
{
	return target_word(target, is_current, target_word(target, is_current, value) + offset);
}

INLINE void perl_copy_name(const struct target *target, bool is_current, struct perl_name *to, __u64 address)
{
	target_read_piece(target, is_current, &target->walk->perl.copy.piece, to, sizeof(*to), address);
}

/* A stash that has had several names has an array of them. */
INLINE __u64 perl_stash_name(const struct target *target, bool is_current, __u64 stash)
{
	const struct perl_layout *layout = &target->walk->process.perl.layout;
	struct perl_value *value = &target->walk->perl.value;

	target_read(target, is_current, value, sizeof(*value), stash);
	__u64 aux = value->body + layout->stash_aux;
	if (!layout->stash_aux)
		aux = value->own + 8 * (target_word(target, is_current, value->body + PERL_HASH_LAST) + 1);
	__u64 name = value->flags & PERL_HAS_AUX ? target_word(target, is_current, aux) : 0;
	return (__u32)target_word(target, is_current, aux + layout->aux_name_count)
		       ? target_word(target, is_current, name)
		       : name;
}

INLINE void perl_send(const struct target *target, bool is_current, __u64 file)
{
	struct perl_record *copy = &target->walk->perl.copy;

	copy->record = (struct code_record){ .key = target->walk->perl.key, .runtime = RUNTIME_perl };
	target_read_piece(target, is_current, &copy->piece, copy->file, sizeof(copy->file), file);
	code_send(target->walk, &copy->record, sizeof(*copy));
}

/* Perl does not keep the line of `sub`, so that of the first statement stands for it. */
INLINE void perl_send_sub(const struct target *target, bool is_current)
{
	struct perl_walk *perl = &target->walk->perl;
	const struct perl_sub *sub = &perl->sub;
	__u64 name = sub->glob, stash = sub->stash;
	__u64 op = target_word(target, is_current, sub->start + PERL_OP_TYPE) % PERL_OP_TYPES;

	if (!(sub->flags & PERL_IS_NAMED)) {
		__u64 shared = target_word(target, is_current, sub->glob + __builtin_offsetof(struct perl_value, own));
		__u64 glob = target_word(target, is_current, shared + PERL_EFFECTIVE_GLOB) ?: sub->glob;

		name = perl_body(target, is_current, glob, PERL_GLOB_NAME);
		stash = perl_body(target, is_current, glob, PERL_GLOB_STASH);
	}
	perl->copy.kind = sub->flags & PERL_IS_LEXICAL ? PERL_LEXICAL_SUB : PERL_SUB;
	perl->copy.first_line =
		target_word(target, is_current, sub->start + target->walk->process.perl.layout.cop_line);
	/* A debugger's statements have the next number. */
	if (op - target->walk->process.perl.layout.statement_op > 1)
		perl->copy.first_line = 0;
	perl_copy_name(target, is_current, &perl->copy.name, name);
	perl_copy_name(target, is_current, &perl->copy.package, perl_stash_name(target, is_current, stash));
	perl_send(target, is_current, sub->file);
}

/* Sets perl->key and perl->sub. The closures of one sub have one key, and the sequence number tells it from earlier
 * code at the same address. */
INLINE bool perl_read_sub(const struct target *target, bool is_current, __u64 cv)
{
	struct perl_walk *perl = &target->walk->perl;

	if (cv && cv == perl->cv)
		return true;
	target_read(target, is_current, &perl->value, sizeof(perl->value), cv);
	if ((__u8)(perl->value.flags - PERL_CODE_TYPE) > 1 ||
	    !target_read(target, is_current, &perl->sub, __builtin_offsetof(struct perl_sub, depth) + 4,
			 perl->value.body))
		return false;
	perl->cv = cv;
	perl->key =
		finish_id(mix(mix(mix(mix(target->walk->salt, target->walk->window), perl->sub.glob), perl->sub.root),
			      perl->sub.sequence));
	if (!code_is_known(target->walk, perl->key))
		perl_send_sub(target, is_current);
	return true;
}

/* An eval and the main program have only the file of the statement that they are running. */
INLINE void perl_read_statement(const struct target *target, bool is_current, enum perl_kind kind, __u64 context)
{
	struct perl_walk *perl = &target->walk->perl;
	const struct perl_layout *layout = &target->walk->process.perl.layout;
	__u64 file = target_word(target, is_current, perl->cop + layout->cop_file);
	__u32 sequence = target_word(target, is_current, perl->cop + layout->cop_sequence);

	perl->cv = 0;
	perl->key = finish_id(mix(mix(mix(mix(target->walk->salt, target->walk->window), file), context),
				  (__u64)sequence << 8 | kind));
	if (code_is_known(target->walk, perl->key))
		return;
	perl->copy.kind = kind;
	perl->copy.first_line = 0;
	/* There it is a glob, whose name is "_<" and the path. */
	if (!layout->is_threaded)
		file = perl_body(target, is_current, file, PERL_GLOB_NAME) +
		       __builtin_offsetof(struct perl_name, text) + 2;
	perl_send(target, is_current, file);
}
