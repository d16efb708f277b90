#include "capture/hosting/codes.h"

#include "base/clock.h"

/* A lasting object that no sample has needed for this long is let go, and read again if need be. */
#define IDLE_LIFE (30 * NS_PER_S)
#define MOST_FAILURES 8 /* of one object in one window */

struct decoding_errand {
	struct errand errand;
	struct code *code;
	struct runtime_process process;
	size_t size;
	void **kept;
	const struct mirror *mirror;
	uint64_t record[];
};

struct code *code_retain(struct code *code)
{
	code->references++;
	return code;
}

void code_release(struct code *code)
{
	if (!code || --code->references)
		return;
	if (code->decoded)
		code->runtime->discard(code->decoded);
	free(code);
}

bool code_refutes(const struct code *code, uint32_t position)
{
	return !code->is_marks && code->runtime->refutes && code->runtime->refutes(code->decoded, position);
}

void code_frames(const struct code *code, uint32_t position, const struct runtime_options *options,
		 struct profile *profile, struct u32_vec *frames)
{
	static const char *const marks[MARK_COUNT] = {
		[MARK_COLLECTING] = "[garbage collection]",
		[MARK_AWAITING_GIL] = MARKER_LOCK_PREFIX "the GIL]",
		[MARK_AWAITING_GVL] = MARKER_LOCK_PREFIX "the GVL]",
		[MARK_GENERATED] = "[generated code]",
	};

	if (code->is_marks) {
		if (position != MARK_GENERATED || options->show_interpreter)
			vec_push(frames, profile_add_marker(profile, marks[position % MARK_COUNT]));
		return;
	}
	if (code->decoded) {
		code->runtime->frames(code->decoded, position, options, profile, frames);
		return;
	}
	AUTO_FREE char *marker = mem_printf("[unreadable %s code]", code->runtime->label);
	vec_push(frames, profile_add_marker(profile, marker));
}

void codes_init(struct codes *codes)
{
	codes->by_key = TABLE(uint64_t, struct code *);
}

void codes_deinit(struct codes *codes)
{
	for (size_t i = 0; i < codes->by_key.len; i++)
		code_release(*(struct code **)table_value(&codes->by_key, i));
	table_deinit(&codes->by_key);
	each_runtime (runtime, discard_kept) {
		if (codes->kept[runtime_kind_of(runtime)])
			runtime->discard_kept(codes->kept[runtime_kind_of(runtime)]);
	}
}

static struct code *create_code(enum runtime_kind runtime)
{
	return mem_copy(&(struct code){ 1, runtime_table[runtime] }, sizeof(struct code));
}

static void decode(struct errand *errand, const struct memory *memory)
{
	struct decoding_errand *decoding = (struct decoding_errand *)errand;

	decoding->code->decoded = decoding->code->runtime->decode(
		&(struct decoding){ memory, &decoding->process, (const struct code_record *)decoding->record,
				    decoding->size, decoding->kept });
}

/* The object may have moved. BPF then sends its new place with the next sample that needs it. */
static void finish_decoding(struct errand *errand)
{
	AUTO_FREE struct decoding_errand *decoding = (struct decoding_errand *)errand;
	const struct code_record *record = (const struct code_record *)decoding->record;

	decoding->code->is_pending = false;
	if (!decoding->code->decoded && ++decoding->code->failures < MOST_FAILURES) {
		decoding->mirror->set_known(decoding->mirror->context, record->header.id, false);
		decoding->mirror->set_known(decoding->mirror->context, record->key, false);
	}
	code_release(decoding->code);
}

void codes_add(struct codes *codes, const struct code_record *record, size_t size)
{
	const struct runtime_process *process = hosts_find(codes->hosts, record->pid, record->layout);

	if (!process)
		return;
	struct code **slot = table_put(&codes->by_key, &record->key, NULL);
	bool is_unread = !*slot || (!(*slot)->is_pending && !(*slot)->decoded);

	/* The collector may have one from an earlier window. */
	if (is_unread && (!*slot || (*slot)->first_window != record->header.window || !(*slot)->failures)) {
		code_release(*slot);
		*slot = create_code(record->runtime);
		(*slot)->first_window = record->header.window;
	}
	if (is_unread) {
		struct decoding_errand *decoding = mem_alloc(sizeof(*decoding) + size);

		(*slot)->is_pending = true;
		*decoding = (struct decoding_errand){ .errand = { decode, finish_decoding, record->pid, record->tid },
						      .code = code_retain(*slot),
						      .process = *process,
						      .size = size,
						      .kept = &codes->kept[record->runtime],
						      .mirror = codes->hosts->mirror };
		memcpy(decoding->record, record, size);
		errands_add(codes->errands, &decoding->errand);
	}
	(*slot)->is_lasting = record->is_lasting;
	(*slot)->window = record->header.window;
	(*slot)->time = record->header.time;
}

struct code *codes_find(struct codes *codes, const struct runtime_frame *frame)
{
	struct code **slot = table_put(&codes->by_key, &frame->code, NULL);

	if (!*slot) {
		*slot = create_code(frame->runtime);
		(*slot)->is_marks = frame->code == CODE_OF_MARKS;
	}
	return *slot;
}

void codes_trim(struct codes *codes, uint32_t window)
{
	uint64_t now = clock_now();

	for (size_t i = codes->by_key.len; i-- > 0;) {
		struct code *code = *(struct code **)table_value(&codes->by_key, i);
		uint64_t key = *(const uint64_t *)table_key(&codes->by_key, i);

		if (code->window > window || (code->is_lasting && code->time + IDLE_LIFE > now))
			continue;
		code_release(code);
		table_remove(&codes->by_key, &key);
	}
}
