#include "profile/functions.h"

#include "base/text.h"

static int compare_strings(const struct profile *profile, string_id a, string_id b)
{
	return a == b ? 0 : strcmp(profile_string(profile, a), profile_string(profile, b));
}

struct function_identity {
	string_id name, module, file;
	uint32_t start_line, start_column;
};

static int compare_identities(const void *left, const void *right, void *profile)
{
	const struct frame *a = profile_frame(profile, *(const uint32_t *)left);
	const struct frame *b = profile_frame(profile, *(const uint32_t *)right);
	int order = compare_strings(profile, a->name, b->name);

	order = order ? order : compare_strings(profile, a->module, b->module);
	order = order ? order : compare_strings(profile, a->file, b->file);
	order = order ? order : COMPARE(a->start_line, b->start_line);
	return order ? order : COMPARE(a->start_column, b->start_column);
}

static bool stands_better(const struct frame *a, const struct frame *b)
{
	if (a->inlined != b->inlined)
		return b->inlined;
	return a->line != b->line ? a->line < b->line : a->kind < b->kind;
}

/* Lines and addresses give a function many frames, so they are gathered first, and only functions are sorted. */
struct functions *functions_create(const struct profile *profile)
{
	struct functions *functions = mem_alloc(sizeof(*functions));
	size_t count = profile->frames.len;
	AUTO_TABLE struct table seen = TABLE_OF_KEYS(struct function_identity);

	functions->of_frame = mem_array(count, sizeof(uint32_t));
	functions->frame = mem_array(count, sizeof(uint32_t));
	for (uint32_t i = 0; i < count; i++) {
		const struct frame *frame = profile_frame(profile, i);
		struct function_identity identity = { frame->name, frame->module, frame->file, frame->start_line,
						      frame->start_column };
		bool added;

		functions->of_frame[i] = table_insert(&seen, &identity, &added);
		uint32_t *best = &functions->frame[functions->of_frame[i]];
		if (added || stands_better(frame, profile_frame(profile, *best)))
			*best = i;
	}
	functions->count = seen.len;
	qsort_r(functions->frame, seen.len, sizeof(uint32_t), compare_identities, (void *)profile);
	AUTO_FREE uint32_t *rank = mem_array(seen.len, sizeof(*rank));
	for (uint32_t function = 0; function < seen.len; function++)
		rank[functions->of_frame[functions->frame[function]]] = function;
	for (size_t i = 0; i < count; i++)
		functions->of_frame[i] = rank[functions->of_frame[i]];
	return functions;
}

void functions_destroy(struct functions *functions)
{
	if (!functions)
		return;
	free(functions->of_frame);
	free(functions->frame);
	free(functions);
}

bool profile_has_tiers(const struct profile *profile)
{
	for (uint32_t frame = 0; frame < profile->frames.len; frame++) {
		if (profile_frame(profile, frame)->kind == FRAME_JIT)
			return true;
	}
	return false;
}

bool profile_frame_is_wait(const struct profile *profile, uint32_t frame)
{
	/* By name alone, since folded stacks do not keep a frame's kind. */
	return text_starts_with(profile_string(profile, profile_frame(profile, frame)->name), MARKER_WAIT_PREFIX);
}

bool function_is_scheduler(const char *name)
{
	static const char *const prefixes[] = { "__schedule",	    "schedule",	      "io_schedule",
						"preempt_schedule", "bpf_",	      "__bpf_trace",
						"__traceiter",	    "__cond_resched", "finish_task_switch",
						"context_switch",   "__switch_to" };

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		if (text_starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

size_t profile_find_waker(const struct profile *profile, struct stack stack)
{
	if (!stack.depth || !profile_frame_is_wait(profile, stack.frames[stack.depth - 1]))
		return stack.depth;
	for (size_t i = stack.depth - 1; i-- > 0;) {
		const struct frame *frame = profile_frame(profile, stack.frames[i]);

		if (frame->kind == FRAME_MARKER &&
		    text_starts_with(profile_string(profile, frame->name), MARKER_WAKER_PREFIX))
			return i;
	}
	return stack.depth;
}
