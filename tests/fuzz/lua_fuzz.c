/* The naming of a Lua function, which a walk over random memory seldom reaches. The input is BPF's record, and is also
 * the process's memory, over and over. */
#include "base/memory.h"
#include "runtimes/runtime.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { LARGEST_READ = 4096, MOST_READS = 500 };

struct input {
	const uint8_t *data;
	size_t size, reads;
};

static bool read_input(void *context, uint64_t address, void *to, size_t size)
{
	struct input *input = context;

	if (size > LARGEST_READ || ++input->reads > MOST_READS)
		return false;
	for (size_t done = 0, count; done < size; done += count) {
		size_t at = (address + done) % input->size;

		count = size - done < input->size - at ? size - done : input->size - at;
		memcpy((char *)to + done, input->data + at, count);
	}
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct memory memory = { read_input, &(struct input){ data, size } };
	struct lua_record record;
	void *kept = NULL;

	if (size < sizeof(record))
		return 0;
	memcpy(&record, data, sizeof(record));
	/* Otherwise next to no input would have its caller within its code. */
	memcpy(&record.caller.next_pc, record.caller.bytes + LUA_PROTO_CODE, sizeof(record.caller.next_pc));
	record.caller.next_pc += data[0] * 4ULL;
	void *code = lua_runtime.decode(&(struct decoding){ &memory, NULL, &record.record, sizeof(record), &kept });
	AUTO(profile) profile = profile_create();
	AUTO_VEC struct u32_vec frames = { 0 };
	lua_runtime.frames(code, data[1], &(struct runtime_options){ .lines = true }, profile, &frames);
	lua_runtime.discard(code);
	lua_runtime.discard_kept(kept);
	return 0;
}
