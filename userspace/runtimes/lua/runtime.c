/* Lua's row. BPF finds a thread's states on its stack, and sends each pair of a function and its place of call when it
 * first meets it. The host works out at once what debug.traceback would call the function. */
#include "runtimes/runtime.h"

#include "runtimes/lua/interpreter.h"
#include "runtimes/lua/modules.h"
#include "runtimes/lua/proto.h"

enum { LONGEST_EXCERPT = 45 };

struct lua_code {
	char *name; /* NULL for a C function that has none, which its native frame stands for */
	char *file;
	uint32_t first_line;
	bool follows_tail_calls;
	struct u32_vec lines;
};

static void locate(const struct recognition *found, uint64_t bias, struct runtime_process *process)
{
	process->lua = ((const struct lua_recognition *)found)->process;
	process->lua.text += bias;
}

/* Each state's runs lie between two anchors. A coroutine that has yielded has lost the native frames of its older
 * calls, so it never counts as whole. */
static void place(const struct placing *placing)
{
	struct run *first = placing->runs;
	size_t low = 0;

	for (struct run *run = first; run < placing->runs + placing->count; run++) {
		bool is_anchor = run->end->tag != TAG_LOOP;

		if (!is_anchor && run->end->position == LOOP_BEGAN)
			continue;
		size_t high = is_anchor && run->native >= low ? run->native : placing->depth;
		struct placing part = { placing->found, placing->addresses + low,
					high - low,	placing->is_whole && !is_anchor,
					first,		(size_t)(run - first) + !is_anchor };

		loops_place(&part);
		for (size_t i = 0; i < part.count; i++)
			first[i].native += low;
		low = high;
		if (is_anchor && run->first == run->end && run > placing->runs)
			run->native = RUN_IS_DROPPED;
		first = run + 1;
	}
}

/* A chunk's source is a path after "@", a label after "=", or else its text. */
static char *file_of(const struct lua_record *record)
{
	AUTO_FREE char *source = mem_copy(record->source, strnlen(record->source, sizeof(record->source)));
	size_t length = strcspn(source, "\n");

	if (*source == '@' || *source == '=' || !*source)
		return mem_string(*source ? source + 1 : "?");
	return mem_printf("[string \"%.*s%s\"]", (int)(length < LONGEST_EXCERPT ? length : LONGEST_EXCERPT), source,
			  source[length] || length >= LONGEST_EXCERPT ? "..." : "");
}

static char *name_from_caller(const struct memory *memory, const struct memory *uncached,
			      const struct lua_record *record)
{
	const struct lua_call *caller = &record->caller;

	if (record->callee.status & LUA_IS_TAIL || caller->status & LUA_IS_HOOKED)
		return NULL;
	if (caller->status & LUA_IS_FINALIZING)
		return mem_string("__gc");
	AUTO_FREE char *name = caller->proto ? lua_proto_name_callee(memory, record->global, caller) : NULL;
	return name && lua_proto_is_unchanged(uncached, caller) ? TAKE(name) : NULL;
}

static void *decode(const struct decoding *decoding)
{
	const struct lua_record *record = (const struct lua_record *)decoding->record;
	struct memory_cache cache;
	const struct memory *memory = memory_cache_init(&cache, decoding->memory);
	struct lua_code code = { .follows_tail_calls = record->callee.status & LUA_IS_TAIL };

	code.name =
		lua_modules_name(decoding->kept, memory, record) ?: name_from_caller(memory, decoding->memory, record);
	if (!record->callee.proto)
		return mem_copy(&code, sizeof(code));
	code.file = file_of(record);
	memcpy(&code.first_line, record->callee.bytes + LUA_PROTO_FIRST_LINE, sizeof(code.first_line));
	if (!code.name)
		code.name = code.first_line ? mem_printf("function <%s:%u>",
							 *record->source == '@' ? basename(code.file) : code.file,
							 code.first_line)
					    : mem_string("main chunk");
	if (record->wants_lines) {
		lua_proto_lines(memory, &record->callee, &code.lines);
		if (!lua_proto_is_unchanged(decoding->memory, &record->callee))
			code.lines.len = 0;
	}
	return mem_copy(&code, sizeof(code));
}

static void discard(void *decoded)
{
	struct lua_code *code = decoded;

	free(code->name);
	free(code->file);
	vec_free(&code->lines);
	free(code);
}

static void add_frames(const void *decoded, uint32_t position, const struct runtime_options *options,
		       struct profile *profile, struct u32_vec *frames)
{
	const struct lua_code *code = decoded;
	uint32_t line = position < code->lines.len ? code->lines.items[position] : 0;

	if (code->follows_tail_calls)
		vec_push(frames, profile_add_marker(profile, "[tail calls]"));
	if (!code->name)
		return;
	struct frame frame = {
		.name = profile_add_string(profile, code->name),
		.module = profile_add_string(profile, "[lua]"),
		.file = profile_add_string(profile, code->file ?: ""),
		.start_line = code->first_line > INT32_MAX ? 0 : code->first_line,
		.line = line > INT32_MAX ? 0 : line,
		.kind = code->file ? FRAME_INTERPRETED : FRAME_NATIVE,
	};
	vec_push(frames, profile_add_frame(profile, &frame));
}

const struct runtime lua_runtime = {
	.label = "Lua",
	.outlook = { "functions as debug.traceback names them, with files and lines; running coroutines",
		     "suspended coroutines, the callers that tail calls erase, or code outside any protected call" },
	.suspect = lua_is_named_so,
	.recognise = lua_recognise,
	.locate = locate,
	.place = place,
	.decode = decode,
	.discard = discard,
	.discard_kept = lua_modules_destroy,
	.frames = add_frames,
};
