/* V8's row. BPF tells functions apart by numbers that the collector does not change, and sends where each is when it
 * first meets it. The host reads it at once, and checks that it found the same function. */
#include "runtimes/runtime.h"

#include "base/text.h"
#include "runtimes/v8/code.h"
#include "runtimes/v8/layout.h"

static bool has_nodes_name(const char *path)
{
	const char *name = basename(path);

	return strcmp(name, "node") == 0 || strcmp(name, "nodejs") == 0 || text_starts_with(name, "libnode.so");
}

static void locate(const struct recognition *found, uint64_t bias, struct runtime_process *process)
{
	process->v8 = ((const struct v8_recognition *)found)->process;
	process->v8.bytecode_sizes += process->v8.bytecode_sizes ? bias : 0;
	process->rowless = 1 + RUNTIME_v8;
}

static void discard(void *code)
{
	js_code_deinit(code);
	free(code);
}

static void *decode(const struct decoding *decoding)
{
	const struct v8_record *record = (const struct v8_record *)decoding->record;
	struct memory_cache cache;
	struct js_code *code = mem_alloc(sizeof(*code));

	*decoding->kept = *decoding->kept ?: scripts_create();
	struct v8_reader reader = { { memory_cache_init(&cache, decoding->memory), &decoding->process->v8 },
				    { decoding->memory, &decoding->process->v8 },
				    *decoding->kept,
				    record->isolate };

	scripts_trim(reader.scripts);
	code->kind = record->kind;
	if (code->kind == V8_LABELS || (code->kind >= V8_FUNCTION && js_code_read(&reader, record, code)))
		return code;
	discard(code);
	return NULL;
}

static void add_frames(const void *decoded, uint32_t position, const struct runtime_options *options,
		       struct profile *profile, struct u32_vec *frames)
{
	static const char *const labels[] = {
		[V8_BUILTIN] = "[V8 built-in]", [V8_REGEXP] = "[regular expression]", [V8_WEBASSEMBLY] = "[WebAssembly]"
	};
	const struct js_code *code = decoded;

	if (code->kind != V8_LABELS) {
		js_code_frames(code, position, options, profile, frames);
	} else if (position != V8_HIDDEN && position < ARRAY_LEN(labels)) {
		struct frame frame = { profile_add_string(profile, labels[position]),
				       profile_add_string(profile, "[v8]"), .kind = FRAME_JIT };

		vec_push(frames, profile_add_frame(profile, &frame));
	}
}

const struct runtime v8_runtime = {
	.label = "JavaScript",
	.outlook = { "functions with their scripts and lines, inlined ones too",
		     "the callers before an await, or the names of WebAssembly functions" },
	.suspect = has_nodes_name,
	.recognise = v8_recognise,
	.locate = locate,
	.decode = decode,
	.discard = discard,
	.discard_kept = scripts_destroy,
	.frames = add_frames,
};
