/* CPython's row. BPF follows each thread's chain of frames, and copies a code object's names when it first meets it. */
#include "runtimes/runtime.h"

#include "runtimes/loops.h"
#include "runtimes/python/asyncio.h"
#include "runtimes/python/code.h"
#include "runtimes/python/interpreter.h"
#include "runtimes/python/threads.h"

#include <stdio.h>

struct python_recognition {
	struct loop_recognition loops;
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
	struct recognition *base = &python->loops.base;
	snprintf(base->version, sizeof(base->version), "%s", found.version);
	base->is_interpreter = has_pythons_name(elf->path);
	if (found.loop) {
		AUTO_VEC struct function_ranges functions = function_ranges_read(elf);

		python->loops.loop = whole_function_at(elf, &functions, found.loop);
	}
	python->process = (struct python_process){ found.runtime, found.layout };
	if (found.support == PYTHON_UNSUPPORTED || !recognition_place(base, elf) ||
	    (found.loop && !python->loops.loop.hot.size))
		snprintf(base->refusal, sizeof(base->refusal),
			 "is Python %s, which gets native frames only: flametap reads the usual builds of CPython 3.8 "
			 "to 3.15",
			 *found.version ? found.version : "of an unknown version");
	return base;
}

static void locate(const struct recognition *found, uint64_t bias, struct runtime_process *process)
{
	process->python = ((const struct python_recognition *)found)->process;
	process->python.runtime += bias;
	process->has_stubs = true;
}

static void place(const struct placing *placing)
{
	struct run *runs = placing->runs, *end = runs + placing->count;

	/* A wait for the GIL is a run of its own. */
	if (runs->end->tag == TAG_LOOP && runs->end->position == LOOP_NONE)
		runs++->native = placing_innermost(placing, 0);
	if (runs < end && runs->end->tag == TAG_LOOP)
		loops_place(&(struct placing){ placing->found, placing->addresses, placing->depth, placing->is_whole,
					       runs, (size_t)(end - runs) });
	/* The loop does not collect by itself, so this thread is running while another's finalizer waits. */
	if (runs < end && !runs->native && runs->first->code == CODE_OF_MARKS)
		runs->first++;
	/* An anchor in other code is that of a greenlet whose part of the stack has been put away. */
	bool is_stale = false;
	for (const struct run *run = runs; run < end; run++)
		is_stale |= run->native < placing->depth && placing->addresses[run->native] == NATIVE_IS_FOREIGN;
	for (; is_stale && placing->found && runs < end; runs++)
		runs->native = RUN_IS_DROPPED;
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

	if (!code->is_shim)
		vec_push(frames, python_code_frame(code, position, profile));
}

const struct runtime python_runtime = {
	.label = "Python",
	.outlook = { "functions, files and lines; collection, waits for the GIL, and threads' names",
		     "suspended coroutines, for which there is dump --tasks; before 3.11, classes" },
	.tasks = &python_task_reader,
	.suspect = has_pythons_name,
	.recognise = recognise,
	.locate = locate,
	.place = place,
	.has_trampolines = true, /* under -X perf */
	.decode = decode,
	.discard = discard,
	.name_threads = python_name_threads,
	.frames = add_frames,
};
