#include "profile/group.h"

#include "profile/rewrite.h"

struct group_context {
	enum grouping grouping;
	struct u32_vec frames;
};

static struct thread group_of(struct thread thread, enum grouping grouping)
{
	if (grouping == GROUP_BY_ALL)
		return (struct thread){ 0 };
	if (grouping == GROUP_BY_NAME) {
		/* A foreign thread's label is the only name that it may have. */
		string_id label = thread.process || thread.name ? 0 : thread.label;

		return (struct thread){ .process = thread.process, .name = thread.name, .label = label };
	}
	thread.tid = 0;
	thread.name = thread.label = 0;
	return thread;
}

static bool regroup(void *opaque, struct translation *translation, uint32_t number, struct sample *result)
{
	struct group_context *context = opaque;
	const struct profile *from = translation->from;
	const struct sample *sample = profile_sample(from, number);
	const struct thread *thread = profile_thread(from, sample->thread);
	struct stack stack = profile_stack(from, sample->stack);

	context->frames.len = 0;
	if (context->grouping == GROUP_BY_ALL && thread->process)
		vec_push(&context->frames, profile_add_marker(translation->to, profile_string(from, thread->process)));
	for (size_t i = 0; i < stack.depth; i++)
		vec_push(&context->frames, translate_frame(translation, stack.frames[i]));
	result->thread = translate_thread(translation, group_of(*thread, context->grouping));
	result->stack = profile_add_stack(translation->to, context->frames.items, context->frames.len);
	return true;
}

void profile_group(struct profile **profile, enum grouping grouping)
{
	struct group_context context = { .grouping = grouping };

	if (grouping != GROUP_BY_THREAD)
		profile_rewrite(profile, regroup, &context);
	vec_free(&context.frames);
}
