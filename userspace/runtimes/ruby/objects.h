/* Ruby's objects, read from an untrusted process that may be changing them. Texts are the caller's to free, and NULL
 * if the object is not what it should be. */
#pragma once

#include "bpf/abi/runtimes.h"
#include "runtimes/memory.h"

struct ruby_reader {
	const struct memory *memory;
	const struct ruby_process *process;
	uint64_t vm;
};

static inline uint64_t ruby_word(const struct ruby_reader *reader, uint64_t address)
{
	return memory_number(reader->memory, address, sizeof(uint64_t));
}

char *ruby_string(const struct ruby_reader *reader, uint64_t string);
/* A location's path is a string, or an array of that and the real path. */
char *ruby_path(const struct ruby_reader *reader, uint64_t path);
char *ruby_id_name(const struct ruby_reader *reader, uint64_t id);
/* What comes before a method's name: "Owner#", "Owner.", or "" for an owner that has no lasting name. Never NULL. */
char *ruby_qualifier(const struct ruby_reader *reader, uint64_t owner);
