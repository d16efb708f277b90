/* HotSpot's row. BPF steps over its frames, and sends the address of each method and blob that it meets. Those last
 * until they have been out of use for a while, so the host has time to read them, and checks that it was in time. */
#include "runtimes/runtime.h"

#include "runtimes/hotspot/attach.h"
#include "runtimes/hotspot/steps.h"
#include "runtimes/hotspot/stubs.h"
#include "runtimes/hotspot/tables.h"
#include "runtimes/hotspot/threads.h"

struct hotspot_recognition {
	struct recognition base;
	uint32_t symbols[HOTSPOT_SYMBOLS];
};

struct java_code {
	enum hotspot_kind kind;
	struct java_method method;
	struct compiled compiled;
	struct stubs stubs;
};

static bool is_jvm(const char *path)
{
	return strcmp(basename(path), "libjvm.so") == 0;
}

static bool has_javas_name(const char *path)
{
	return is_jvm(path) || strcmp(basename(path), "java") == 0;
}

static struct recognition *recognise(struct elf_file *elf)
{
	if (!is_jvm(elf->path))
		return NULL;
	struct hotspot_recognition *found = mem_alloc(sizeof(*found));
	if (!hotspot_find_tables(elf, found->symbols) || !recognition_place(&found->base, elf))
		strcpy(found->base.refusal, "is not HotSpot, so only a perf map can name its methods");
	return &found->base;
}

static void locate(const struct recognition *found, uint64_t bias, struct runtime_process *process)
{
	process->hotspot.bias = bias;
	memcpy(process->hotspot.symbols, ((const struct hotspot_recognition *)found)->symbols,
	       sizeof(process->hotspot.symbols));
}

static void discard(void *decoded)
{
	struct java_code *code = decoded;

	java_method_deinit(&code->method);
	compiled_deinit(&code->compiled);
	vec_free(&code->stubs.routines);
	free(code);
}

static uint64_t symbols_epoch(const struct jvm *jvm, uint64_t method)
{
	uint64_t constant = jvm_get(jvm, method, JVM_METHOD_CONSTANT_PART),
		 pool = jvm_get(jvm, constant, JVM_CONST_METHOD_POOL);
	uint64_t name =
		jvm_word(jvm, pool + jvm_value(jvm, JVM_POOL) + jvm_get(jvm, constant, JVM_CONST_METHOD_NAME) * 8);
	uint64_t class = jvm_get(jvm, jvm_get(jvm, pool, JVM_POOL_CLASS), JVM_CLASS_NAME);

	return hotspot_symbols_epoch(jvm->layout, name, class, jvm_word(jvm, class));
}

/* Asked after reading, and not through the cache. Neither an ID nor an epoch ever comes back. */
static bool is_unchanged(const struct memory *memory, const struct runtime_process *process,
			 const struct hotspot_record *record)
{
	struct jvm jvm = { memory, &process->hotspot };

	if (record->kind == HOTSPOT_INTERPRETED)
		return record->epoch == (process->epoch_address ? jvm_word(&jvm, process->epoch_address) + 1
								: symbols_epoch(&jvm, record->address));
	return jvm_get(&jvm, record->address - jvm_value(&jvm, JVM_HEAP_BLOCK), JVM_BLOCK_IS_USED) &&
	       jvm_get(&jvm, record->address, record->kind == HOTSPOT_STUB ? JVM_BLOB_NAME : JVM_NMETHOD_ID) ==
		       record->identity;
}

static bool read_code(const struct jvm *jvm, const struct hotspot_record *record, struct java_code *code)
{
	if (record->kind == HOTSPOT_INTERPRETED)
		return java_method_read(jvm, record->address, &code->method) &&
		       code->method.identity == record->identity;
	if (record->kind == HOTSPOT_COMPILED)
		return compiled_read_code(jvm, record->address, &code->compiled) &&
		       compiled_read_methods(jvm, &code->compiled);
	return stubs_read(jvm, record, &code->stubs);
}

static void *decode(const struct decoding *decoding)
{
	const struct hotspot_record *record = (const struct hotspot_record *)decoding->record;
	struct memory_cache cache;
	struct jvm jvm = { memory_cache_init(&cache, decoding->memory), &decoding->process->hotspot };
	struct java_code *code = mem_alloc(sizeof(*code));

	code->kind = record->kind;
	if (read_code(&jvm, record, code) && is_unchanged(decoding->memory, decoding->process, record))
		return code;
	discard(code);
	return NULL;
}

static bool refutes(const void *decoded, uint32_t position)
{
	const struct java_code *code = decoded;

	return HOTSPOT_GUESS(position) && (!code || !hotspot_confirm(&code->compiled, position));
}

static void add_frames(const void *decoded, uint32_t position, const struct runtime_options *options,
		       struct profile *profile, struct u32_vec *frames)
{
	const struct java_code *code = decoded;
	struct frame frame = { 0 };

	if (position == HOTSPOT_HIDDEN)
		return;
	if (code->kind == HOTSPOT_COMPILED) {
		compiled_frames(&code->compiled, position, options, profile, frames);
		return;
	}
	if (code->kind == HOTSPOT_INTERPRETED) {
		frame = java_method_frame(&code->method, (int32_t)HOTSPOT_PLACE(position) - 1, options, profile);
	} else {
		frame.name = profile_add_string(profile, stubs_name_at(&code->stubs, HOTSPOT_PLACE(position)));
		frame.module = profile_add_string(profile, "[jvm stubs]");
	}
	frame.kind = code->kind == HOTSPOT_INTERPRETED ? FRAME_INTERPRETED : FRAME_JIT;
	vec_push(frames, profile_add_frame(profile, &frame));
}

const struct runtime hotspot_runtime = {
	.label = "Java",
	.outlook = { "methods with their classes, files and lines, inlined ones too; threads' names",
		     "virtual threads that are not mounted" },
	.launched = "../{lib,{,jre/}lib/*}/server/libjvm.so",
	.suspect = has_javas_name,
	.recognise = recognise,
	.locate = locate,
	.attach = hotspot_attach,
	.teach = hotspot_teach,
	.decode = decode,
	.discard = discard,
	.name_threads = hotspot_name_threads,
	.refutes = refutes,
	.frames = add_frames,
};
