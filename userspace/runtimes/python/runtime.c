/* CPython's row. BPF follows each thread's chain of frames, and copies a code object's names when it first meets it. */
#include "runtimes/runtime.h"

#include "runtimes/python/code.h"
#include "runtimes/python/interpreter.h"

#include <stdio.h>

struct python_recognition {
	struct recognition base;
	struct python_process process; /* for a bias of 0 */
};

static bool has_pythons_name(const char *path)
{
	const char *name = basename(path);

	/* Extension modules are called "zlib.cpython-312-x86_64-linux-gnu.so". */
	return strstr(name, "python") && !strstr(name, ".cpython-");
}

static struct recognition *recognise(struct elf_file *elf)
{
	struct python_interpreter found = python_interpreter_find(elf);

	if (found.support == PYTHON_ABSENT)
		return NULL;
	struct python_recognition *python = mem_alloc(sizeof(*python));
	python->base.is_interpreter = has_pythons_name(elf->path);
	python->base.text_offset = found.text_offset;
	python->process = (struct python_process){ found.runtime_distance, found.layout };
	if (found.support == PYTHON_UNSUPPORTED)
		snprintf(python->base.refusal, sizeof(python->base.refusal),
			 "is Python %s, which gets native frames only: flametap reads the usual builds of CPython 3.11 "
			 "to 3.14",
			 *found.version ? found.version : "of an unknown version");
	return &python->base;
}

static void locate(const struct recognition *found, uint64_t bias, struct runtime_process *process)
{
	process->python = ((const struct python_recognition *)found)->process;
	process->python.runtime += bias;
	process->has_stubs = true;
}

static void *decode(const struct decoding *decoding)
{
	const struct python_snapshot *snapshot = (const struct python_snapshot *)decoding->record;
	struct python_code code;

	if (!python_code_from_snapshot(&decoding->process->python.layout, snapshot, decoding->memory,
				       decoding->size >= sizeof(*snapshot), &code))
		return NULL;
	return mem_copy(&code, sizeof(code));
}

static void discard(void *code)
{
	python_code_deinit(code);
	free(code);
}

static void add_frames(const void *decoded, uint32_t position, const struct runtime_options *options,
		       struct profile *profile, struct u32_vec *frames)
{
	const struct python_code *code = decoded;

	if (code->is_shim)
		return;
	struct frame frame = {
		.name = profile_add_string(profile, code->name),
		.module = profile_add_string(profile, "[python]"),
		.file = profile_add_string(profile, code->file),
		.start_line = code->first_line,
		.line = position == NO_POSITION ? 0 : python_code_line(code, position),
		.kind = FRAME_INTERPRETED,
	};
	vec_push(frames, profile_add_frame(profile, &frame));
}

const struct runtime python_runtime = {
	.label = "Python",
	.suspect = has_pythons_name,
	.recognise = recognise,
	.locate = locate,
	.is_everywhere = true,
	.has_trampolines = true, /* under -X perf */
	.decode = decode,
	.discard = discard,
	.frames = add_frames,
};
