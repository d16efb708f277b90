#include "report/stack_dump.h"

#include "base/text.h"

struct first_sight {
	uint32_t pid, tid;
	const struct tick *tick;
};

static int compare_sights(const void *left, const void *right)
{
	const struct first_sight *a = left;
	const struct first_sight *b = right;

	if (a->pid != b->pid)
		return COMPARE(a->pid, b->pid);
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->tick->at, b->tick->at);
}

static void print_text(const char *text, FILE *out)
{
	AUTO_FREE char *safe = text_printable(text);

	fputs(safe, out);
}

static void print_frame(const struct profile *profile, const struct frame *frame, FILE *out)
{
	fputs("    ", out);
	print_text(profile_string(profile, frame->name), out);
	if (frame->inlined)
		fputs(" (inlined)", out);
	if (frame->file) {
		fputs(" at ", out);
		print_text(profile_string(profile, frame->file), out);
		if (frame->line || frame->start_line)
			fprintf(out, ":%u", frame->line ? frame->line : frame->start_line);
	} else if (frame->module && *profile_string(profile, frame->name) != '[') {
		fputs(" in ", out);
		print_text(basename(profile_string(profile, frame->module)), out);
	}
	fputc('\n', out);
}

static void print_thread(const struct profile *profile, const struct sample *sample, FILE *out)
{
	AUTO_FREE char *title = profile_thread_title(profile, sample->thread);
	struct stack stack = profile_stack(profile, sample->stack);
	const char *leaf =
		stack.depth ? profile_string(profile, profile_frame(profile, stack.frames[stack.depth - 1])->name) : "";

	print_text(title, out);
	if (stack.depth && text_starts_with(leaf, MARKER_WAIT_PREFIX)) {
		const char *state = leaf + strlen(MARKER_WAIT_PREFIX);

		fprintf(out, ": %.*s\n", (int)strcspn(state, "]"), state);
		stack.depth--;
	} else {
		fputs(": running\n", out);
	}
	for (size_t i = stack.depth; i-- > 0;)
		print_frame(profile, profile_frame(profile, stack.frames[i]), out);
}

void stack_dump_print(const struct profile *profile, FILE *out)
{
	AUTO_VEC struct VEC(struct first_sight) sights = { 0 };

	vec_each (tick, &profile->timeline) {
		const struct thread *thread = profile_thread(profile, profile_sample(profile, tick->sample)->thread);

		if (thread->tid)
			vec_push(&sights, { thread->pid, thread->tid, tick });
	}
	vec_sort(&sights, compare_sights);
	for (size_t i = 0; i < sights.len; i++) {
		if (i && sights.items[i].tid == sights.items[i - 1].tid)
			continue;
		if (i)
			fputc('\n', out);
		print_thread(profile, profile_sample(profile, sights.items[i].tick->sample), out);
	}
}
