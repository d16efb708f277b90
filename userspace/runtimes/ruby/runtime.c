/* Ruby's row. BPF follows each thread's control frames, and sends where a function is when it first meets it. The host
 * reads it at once, and checks that it found the same function. */
#include "runtimes/runtime.h"

#include "runtimes/ruby/code.h"
#include "runtimes/ruby/interpreter.h"

#include <stdio.h>

enum { MOST_THREADS = 65536 };

static void locate(const struct recognition *found, uint64_t bias, struct runtime_process *process)
{
	process->ruby = ((const struct ruby_recognition *)found)->process;
	process->ruby.context.address += bias;
	process->ruby.symbols += bias;
	process->ruby.vm += bias;
	process->ruby.text += bias;
	process->rowless = process->rowless ?: 1 + RUNTIME_ruby;
}

static void *decode(const struct decoding *decoding)
{
	const struct ruby_record *record = (const struct ruby_record *)decoding->record;
	struct memory_cache cache;

	return ruby_code_read(&(struct ruby_reader){ memory_cache_init(&cache, decoding->memory),
						     &decoding->process->ruby, record->vm },
			      record);
}

static void discard(void *code)
{
	ruby_code_destroy(code);
}

static void add_frames(const void *decoded, uint32_t position, const struct runtime_options *options,
		       struct profile *profile, struct u32_vec *frames)
{
	const struct ruby_code *code = decoded;
	struct frame frame = {
		.name = profile_add_string(profile, code->name),
		.module = profile_add_string(profile, "[ruby]"),
		.file = profile_add_string(profile, code->file ?: ""),
		.start_line = code->first_line,
		.line = position == NO_POSITION ? 0 : ruby_code_line(code, position),
		.kind = FRAME_INTERPRETED,
	};

	vec_push(frames, profile_add_frame(profile, &frame));
}

/* Returns it, or 0, and sets reader->vm. The VM and its threads point to each other. */
static uint64_t find_main_thread(struct ruby_reader *reader)
{
	const struct ruby_layout *at = &reader->process->at;

	reader->vm = reader->process->vm;
	for (int loads = 0; loads < 2; loads++) {
		reader->vm = ruby_word(reader, reader->vm);
		uint64_t thread = ruby_word(reader, reader->vm + at->vm_main_thread);
		if (reader->vm && ruby_word(reader, thread + at->thread_vm) == reader->vm)
			return thread;
	}
	return 0;
}

/* Ruby gives the kernel the start of a thread's name, unless threads share the kernel's. */
static void name_thread(const struct ruby_reader *reader, uint64_t thread, struct named_thread *threads, size_t count)
{
	const struct ruby_layout *at = &reader->process->at;
	uint64_t native = at->thread_native ? ruby_word(reader, thread + at->thread_native) : thread;
	uint64_t tid = memory_number(reader->memory, native + at->native_tid, 4);

	for (struct named_thread *each = threads; each < threads + count; each++) {
		AUTO_FREE char *name =
			each->own_tid == tid ? ruby_string(reader, ruby_word(reader, thread + at->thread_name)) : NULL;

		if (name && strncmp(name, each->comm, sizeof(each->comm) - 1) == 0)
			snprintf(each->name, sizeof(each->name), "%s", name);
	}
}

/* The main Ractor's threads are in a ring, along with its head. */
static void name_threads(const struct memory *memory, const struct runtime_process *process,
			 struct named_thread *threads, size_t count)
{
	struct memory_cache cache;
	struct ruby_reader reader = { memory_cache_init(&cache, memory), &process->ruby };
	uint64_t first = find_main_thread(&reader), thread = first;

	for (int i = 0; thread && i < MOST_THREADS && (!i || thread != first); i++) {
		if (ruby_word(&reader, thread + process->ruby.at.thread_vm) == reader.vm)
			name_thread(&reader, thread, threads, count);
		thread = ruby_word(&reader, thread);
	}
}

const struct runtime ruby_runtime = {
	.label = "Ruby",
	.outlook = { "methods and blocks with their classes, files and lines; collection, waits for the GVL, and "
		     "threads' names",
		     "fibers that are suspended" },
	.suspect = ruby_is_named,
	.recognise = ruby_recognise,
	.locate = locate,
	.place = loops_place,
	.decode = decode,
	.discard = discard,
	.name_threads = name_threads,
	.frames = add_frames,
};
