/* Runs a runtime's reader of tasks on a file, with the same bytes as the memory of its process. */
#pragma once

#include "base/cursor.h"
#include "runtimes/tasks.h"

/* The bytes repeat, so that any pointer leads somewhere. */
static bool read_anywhere(void *context, uint64_t address, void *to, size_t size)
{
	struct cursor input = *(struct cursor *)context;

	cursor_seek(&input, address % (input.size + 1));
	const void *bytes = cursor_take(&input, size);
	if (!input.failed && size)
		memcpy(to, bytes, size);
	return !input.failed;
}

static void read_some_tasks(const struct task_reader *reader, const void *program, const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	struct memory memory = { read_anywhere, &input };
	AUTO_TABLE struct table known = TABLE(uint64_t[2], uint32_t);
	AUTO(profile) profile = profile_create();
	struct task_list list = { 0 };
	struct task_visit visit = { program, 0, &list, &memory, &memory, profile, &known };

	reader->list(&visit, &list);
	vec_push(&list.addresses, 8);
	for (size_t i = 0; i < list.addresses.len && i < 4; i++) {
		struct parked task = { 0 };

		reader->read(&visit, list.addresses.items[i], &task);
		vec_free(&task.frames);
	}
	vec_free(&list.addresses);
}
