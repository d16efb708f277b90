/* PHP's row. BPF follows the chain of frames, and copies a function's names when it first meets it. */
#include "runtimes/runtime.h"

#include "base/text.h"
#include "runtimes/php/interpreter.h"

#include <sys/param.h>

enum { LONGEST_STRING = 4096 };

struct php_code {
	char *name, *file; /* an internal function has no file */
	uint32_t first_line;
};

static void locate(const struct recognition *found, uint64_t bias, struct runtime_process *process)
{
	process->php = ((const struct php_recognition *)found)->process;
	process->php.globals += bias;
	process->php.text += bias;
	process->php.loop_body += bias;
	process->rowless = process->rowless ?: 1 + RUNTIME_php;
}

/* The collector calls destructors, so its mark goes by its native frame, and need not be the leaf. */
static void place(const struct placing *placing)
{
	const struct php_recognition *php = (const struct php_recognition *)placing->found;

	loops_place(placing);
	for (struct run *run = placing->runs; run < placing->runs + placing->count; run++) {
		if (run->first->code != CODE_OF_MARKS || run->first->position != MARK_COLLECTING)
			continue;
		run->native = RUN_IS_DROPPED;
		for (size_t i = 0; php && i < placing->depth; i++) {
			if (whole_function_holds(&php->collector, placing->addresses[i]))
				run->native = i;
		}
	}
}

/* NULL if it cannot be read. What the copy lacks comes from the process, if the string is still there. */
static char *string_of(const struct memory *live, const struct memory_piece *piece, const uint8_t *copy)
{
	struct php_string head;

	if (piece->size < sizeof(head))
		return NULL;
	memcpy(&head, copy, sizeof(head));
	size_t length = MIN(head.length, LONGEST_STRING), copied = MIN(length, piece->size - sizeof(head));
	AUTO_VEC struct byte_vec whole = { 0 };

	if (copied < length && memory_append(live, piece->address, sizeof(head) + length, SIZE_MAX, &whole) &&
	    memcmp(whole.items + sizeof(head.counts), copy + sizeof(head.counts), piece->size - sizeof(head.counts)) ==
		    0)
		return mem_copy(whole.items + sizeof(head), length);
	return mem_printf("%.*s%s", (int)copied, copy + sizeof(head),
			  copied < length && !memchr(copy + sizeof(head), 0, copied) ? "..." : "");
}

/* A file's own code goes by its path. Before 8.4 all closures have one name, so they get their place, as from then on.
 */
static char *name_of(const char *name, const char *class, const struct php_code *code)
{
	if (!name)
		return code->file ? mem_string(code->file) : NULL;
	if (code->file && text_ends_with(name, "{closure}"))
		return mem_printf("{closure:%s:%u}", code->file, code->first_line);
	return class && !text_starts_with(name, "{closure:") ? mem_printf("%s::%s", class, name) : mem_string(name);
}

static void discard(void *decoded)
{
	struct php_code *code = decoded;

	free(code->name);
	free(code->file);
	free(code);
}

static void *decode(const struct decoding *decoding)
{
	const struct php_snapshot *copy = (const struct php_snapshot *)decoding->record;
	AUTO_FREE char *name = string_of(decoding->memory, &copy->name_piece, copy->name);
	AUTO_FREE char *class = string_of(decoding->memory, &copy->class_piece, copy->class);
	struct php_code *code = mem_alloc(sizeof(*code));

	code->file = string_of(decoding->memory, &copy->file_piece, copy->file);
	code->first_line = (uint32_t)copy->first_line;
	code->name = name_of(name, class, code);
	if (code->name && !name == !copy->name_piece.address && !class == !copy->class_piece.address)
		return code;
	discard(code);
	return NULL;
}

static void add_frames(const void *decoded, uint32_t position, const struct runtime_options *options,
		       struct profile *profile, struct u32_vec *frames)
{
	const struct php_code *code = decoded;
	struct frame frame = {
		.name = profile_add_string(profile, code->name),
		.module = profile_add_string(profile, "[php]"),
		.file = profile_add_string(profile, code->file ?: ""),
		.start_line = code->first_line,
		.line = position == NO_POSITION ? 0 : position,
		.kind = FRAME_INTERPRETED,
	};

	vec_push(frames, profile_add_frame(profile, &frame));
}

const struct runtime php_runtime = {
	.label = "PHP",
	.outlook = { "functions, methods, closures and generators with their files and lines; collections",
		     "generators and fibers that are suspended" },
	.suspect = php_is_named,
	.recognise = php_recognise,
	.locate = locate,
	.place = place,
	.decode = decode,
	.discard = discard,
	.frames = add_frames,
};
