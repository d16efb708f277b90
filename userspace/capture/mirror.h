/* How capture/ tells a walker in the kernel what it has learnt. A source that has no such walker gives no mirror. */
#pragma once

#include "bpf/abi/shared.h"
#include "process/image.h"

struct mirror {
	void *context;
	/* Zeroed memory that the walker reads as the chunk `number`, to be given to munmap; or NULL. These two are
	 * called on the thread that builds tables. */
	void *(*share_chunk)(void *context, uint32_t number, size_t words);
	void (*unlist_chunk)(void *context, uint32_t number);
	/* A stack had to be copied, perhaps because the walker lacks these mappings. */
	void (*put_space)(void *context, struct image *image, const struct user_stack_record *record);
	/* NULL removes the entry. */
	void (*put_runtimes)(void *context, const struct runtime_process_key *key,
			     const struct runtime_process *process);
	/* The record of an ID that is not known is sent again. */
	void (*set_known)(void *context, uint64_t id, bool is_known);
	void (*put_lesson)(void *context, uint64_t key, const struct lesson *lesson);
};
