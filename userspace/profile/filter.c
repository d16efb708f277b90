#include "profile/filter.h"

#include "profile/functions.h"
#include "profile/names.h"
#include "profile/rewrite.h"

#include <regex.h>

/* Longer cycles of calls are rare, and looking for them would make the cost grow with the square of the depth. */
enum { MAX_CYCLE = 32 };

enum mark { MARK_THREAD = 1, MARK_PID = 2, MARK_FOCUS = 1, MARK_IGNORE = 2 };

struct marks {
	const struct profile *profile;
	uint8_t *threads; /* enum mark bits for each thread */
	uint8_t *names; /* and for each string that names a frame */
};

struct filter_context {
	const struct filter *filter;
	struct marks marks;
	struct functions *functions;
	struct u32_vec frames;
};

static struct marks marks_init(const struct profile *profile)
{
	if (!profile)
		return (struct marks){ 0 };
	return (struct marks){ profile, mem_alloc(profile->threads.len), mem_alloc(interner_count(&profile->strings)) };
}

static void marks_deinit(struct marks *marks)
{
	free(marks->threads);
	free(marks->names);
}

static bool thread_matches(const struct profile *profile, uint32_t number, const char *text)
{
	const struct thread *thread = profile_thread(profile, number);
	AUTO_FREE char *title = profile_thread_title(profile, number);

	/* Nearly every title has these words, and "read" is meant for the threads called reader. */
	if (thread->name && (names_contain("Process", text) || names_contain("Thread", text)))
		return names_contain(profile_string(profile, thread->name), text) ||
		       names_contain(profile_string(profile, thread->process), text);
	return names_contain(title, text);
}

/* Marks by `text`, or by `pid` if there is none. True if any thread matched. */
static bool mark_threads(struct marks *marks, const char *text, uint32_t pid)
{
	bool any = false;

	for (uint32_t i = 0; marks->profile && i < marks->profile->threads.len; i++) {
		const struct thread *thread = profile_thread(marks->profile, i);

		if (text ? thread_matches(marks->profile, i, text) : thread->pid == pid) {
			marks->threads[i] |= text ? MARK_THREAD : MARK_PID;
			any = true;
		}
	}
	return any;
}

/* Marks the names that `regex` matches, or those equal to `text` if it is NULL. True if there was one. */
static bool mark_names(struct marks *marks, const char *text, const regex_t *regex, enum mark mark)
{
	bool any = false;

	for (uint32_t frame = 0; marks->profile && frame < marks->profile->frames.len; frame++) {
		string_id id = profile_frame(marks->profile, frame)->name;
		const char *name = profile_string(marks->profile, id);

		if (regex ? regexec(regex, name, 0, NULL, 0) == 0 : strcmp(name, text) == 0) {
			marks->names[id] |= mark;
			any = true;
		}
	}
	return any;
}

static struct error *mark_pattern(struct marks *marks, struct marks *other, const char *pattern, enum mark mark)
{
	regex_t regex;

	/* A name copied from a report, such as [libc.so.6+0x1a20] or (*T).run, would mean something else as a pattern.
	 */
	if (strpbrk(pattern, "[(*+") &&
	    (mark_names(marks, pattern, NULL, mark) || mark_names(other, pattern, NULL, mark)))
		return NULL;
	int code = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
	if (code) {
		char cause[128];

		regerror(code, &regex, cause, sizeof(cause));
		return error_new("'%s' is not a regular expression: %s", pattern, cause);
	}
	bool any = mark_names(marks, pattern, &regex, mark) || mark_names(other, pattern, &regex, mark);
	regfree(&regex);
	if (any)
		return NULL;
	AUTO_FREE char *advice = names_advice(marks->profile, pattern);
	return error_new("no function matches '%s': %s", pattern, advice);
}

static struct error *mark_all(struct marks *marks, struct marks *other, const struct filter *filter)
{
	static const char advice[] = "'flametap report FILE --list-threads' lists them";

	vec_each (text, &filter->threads) {
		if (!mark_threads(marks, *text, 0) && !mark_threads(other, *text, 0))
			return error_new("--thread: no thread matches '%s': %s", *text, advice);
	}
	vec_each (pid, &filter->pids) {
		if (!mark_threads(marks, NULL, *pid) && !mark_threads(other, NULL, *pid))
			return error_new("--pid: no thread belongs to process %u: %s", *pid, advice);
	}
	vec_each (pattern, &filter->focus)
		TRY(error_wrap(mark_pattern(marks, other, *pattern, MARK_FOCUS), "--focus"));
	vec_each (pattern, &filter->ignore)
		TRY(error_wrap(mark_pattern(marks, other, *pattern, MARK_IGNORE), "--ignore"));
	return NULL;
}

/* The position of the outermost frame with the mark, or the depth. A waker's frames are not the thread's, so only its
 * marker and the leaf count. */
static size_t find_mark(const struct marks *marks, struct stack stack, enum mark mark)
{
	size_t i = 0, waker = profile_find_waker(marks->profile, stack);

	while (i < stack.depth && !(marks->names[profile_frame(marks->profile, stack.frames[i])->name] & mark))
		i = i == waker ? stack.depth - 1 : i + 1;
	return i;
}

/* Keeps the later of two equal runs, so that the leaf keeps its line and tier. */
static void fold_tail(struct u32_vec *frames, const uint32_t *function_of)
{
	for (size_t cycle = 1; cycle <= MAX_CYCLE && 2 * cycle <= frames->len; cycle++) {
		uint32_t *later = frames->items + frames->len - cycle;
		uint32_t *earlier = later - cycle;
		size_t same = 0;

		while (same < cycle && function_of[earlier[same]] == function_of[later[same]])
			same++;
		if (same == cycle) {
			memcpy(earlier, later, cycle * sizeof(*later));
			frames->len -= cycle;
			return;
		}
	}
}

static bool is_in_wrong_half(const struct filter *filter, const struct profile *profile, const struct frame *frame)
{
	if (frame->kind == FRAME_KERNEL)
		return filter->user_only;
	if (!filter->kernel_only)
		return false;
	const char *name = profile_string(profile, frame->name);
	return frame->kind != FRAME_MARKER || strcmp(name, MARKER_INCOMPLETE) == 0 ||
	       strcmp(name, MARKER_TRUNCATED) == 0;
}

/* False if all of the stack's code was in the half that is not wanted. */
static bool keep_frames(struct filter_context *context, struct stack stack)
{
	const struct profile *profile = context->marks.profile;
	bool dropped = false;
	bool kept_code = false;

	context->frames.len = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		const struct frame *frame = profile_frame(profile, stack.frames[i]);

		if (is_in_wrong_half(context->filter, profile, frame)) {
			dropped = true;
			continue;
		}
		kept_code |= frame->kind != FRAME_MARKER;
		vec_push(&context->frames, stack.frames[i]);
		if (context->functions)
			fold_tail(&context->frames, context->functions->of_frame);
	}
	return kept_code || !dropped;
}

static bool apply(void *opaque, struct translation *translation, uint32_t number, struct sample *result)
{
	struct filter_context *context = opaque;
	const struct filter *filter = context->filter;
	const struct sample *sample = profile_sample(translation->from, number);
	struct stack stack = profile_stack(translation->from, sample->stack);
	unsigned int wanted = (filter->threads.len ? MARK_THREAD : 0) | (filter->pids.len ? MARK_PID : 0);

	if (context->marks.threads[sample->thread] != wanted)
		return false;
	if (filter->ignore.len && find_mark(&context->marks, stack, MARK_IGNORE) < stack.depth)
		return false;
	if (filter->focus.len) {
		size_t start = find_mark(&context->marks, stack, MARK_FOCUS);

		if (start == stack.depth)
			return false;
		/* Who waited is the point of asking for a waker. */
		start = start == profile_find_waker(translation->from, stack) ? 0 : start;
		stack = (struct stack){ stack.frames + start, stack.depth - start };
	}
	if (!keep_frames(context, stack))
		return false;
	result->thread = translate_thread(translation, *profile_thread(translation->from, sample->thread));
	result->stack = translate_stack(translation, (struct stack){ context->frames.items, context->frames.len });
	return true;
}

bool filter_is_empty(const struct filter *filter)
{
	return !filter->threads.len && !filter->pids.len && !filter->focus.len && !filter->ignore.len &&
	       !filter->fold_recursion && !filter->user_only && !filter->kernel_only;
}

struct error *profile_filter(struct profile **profile, const struct filter *filter, const struct profile *other)
{
	if (filter_is_empty(filter))
		return NULL;
	if (filter->user_only && filter->kernel_only)
		return error_new("--user-only and --kernel-only together leave nothing: give one of them");
	struct filter_context context = { .filter = filter, .marks = marks_init(*profile) };
	struct marks other_marks = marks_init(other);
	struct error *error = mark_all(&context.marks, &other_marks, filter);

	if (!error) {
		context.functions = filter->fold_recursion ? functions_create(*profile) : NULL;
		profile_rewrite(profile, apply, &context);
	}
	marks_deinit(&context.marks);
	marks_deinit(&other_marks);
	functions_destroy(context.functions);
	vec_free(&context.frames);
	return error;
}
