/* Ruby's objects, in each version's layout. walkers_fuzz seldom gets this far, since a function must match its record.
 * The input is memory, over and over, and begins with a function's body. */
#include "base/memory.h"
#include "runtimes/ruby/code.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct ruby_layout layouts[] = {
#include "runtimes/ruby/layouts.def"
};

struct input {
	const uint8_t *data;
	size_t size;
};

static bool read_input(void *context, uint64_t address, void *to, size_t size)
{
	const struct input *input = context;

	for (size_t i = 0; i < size && size <= 8192; i++)
		((uint8_t *)to)[i] = input->data[(address + i) % input->size];
	return size <= 8192;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct memory memory = { read_input, &(struct input){ data, size / 8 * 8 } };
	struct ruby_process process = { .symbols = 16, .at = layouts[size % 8 % ARRAY_LEN(layouts)] };
	struct ruby_record record = { .body = size / 8 * 8, .wants_lines = true };
	struct ruby_body body;

	if (size < 8 || !memory_read(&memory, 0, &body, sizeof(body)))
		return 0;
	record.identity = ruby_body_identity(&body, &process.at);
	record.owner = memory_number(&memory, 24, 8);
	record.id = memory_number(&memory, 32, 8);
	for (int is_native = 0; is_native < 2; is_native++, record.body = 0) {
		struct ruby_code *code = ruby_code_read(&(struct ruby_reader){ &memory, &process }, &record);

		for (uint64_t position = 0; code && position <= UINT32_MAX; position = position * 3 / 2 + 1)
			ruby_code_line(code, (uint32_t)position);
		ruby_code_destroy(code);
	}
	return 0;
}
