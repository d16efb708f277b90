#include "profile/functions.h"

#include "base/text.h"

static int compare_strings(const struct profile *profile, string_id a, string_id b)
{
	return a == b ? 0 : strcmp(profile_string(profile, a), profile_string(profile, b));
}

static int compare_identities(const struct profile *profile, const struct frame *a, const struct frame *b)
{
	int order = compare_strings(profile, a->name, b->name);

	order = order ? order : compare_strings(profile, a->module, b->module);
	order = order ? order : compare_strings(profile, a->file, b->file);
	return order ? order : COMPARE(a->start_line, b->start_line);
}

static int compare_frames(const void *left, const void *right, void *profile)
{
	const struct frame *a = profile_frame(profile, *(const uint32_t *)left);
	const struct frame *b = profile_frame(profile, *(const uint32_t *)right);
	int order = compare_identities(profile, a, b);

	order = order ? order : COMPARE(a->inlined, b->inlined);
	order = order ? order : COMPARE(a->line, b->line);
	return order ? order : COMPARE(a->kind, b->kind);
}

struct functions *functions_create(const struct profile *profile)
{
	struct functions *functions = mem_alloc(sizeof(*functions));
	size_t count = profile->frames.len;
	AUTO_FREE uint32_t *sorted = mem_array(count, sizeof(*sorted));

	functions->of_frame = mem_array(count, sizeof(uint32_t));
	functions->frame = mem_array(count, sizeof(uint32_t));
	for (uint32_t frame = 0; frame < count; frame++)
		sorted[frame] = frame;
	qsort_r(sorted, count, sizeof(*sorted), compare_frames, (void *)profile);
	for (size_t i = 0; i < count; i++) {
		if (!i || compare_identities(profile, profile_frame(profile, sorted[i - 1]),
					     profile_frame(profile, sorted[i])) != 0)
			functions->frame[functions->count++] = sorted[i];
		functions->of_frame[sorted[i]] = (uint32_t)functions->count - 1;
	}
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
