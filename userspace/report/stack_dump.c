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

struct task_line {
	uint32_t pid, stack;
	size_t alike;
	const char *id;
	const struct thread *thread;
};

static int compare_tasks(const void *left, const void *right)
{
	const struct task_line *a = left;
	const struct task_line *b = right;
	int order = a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(b->alike, a->alike);

	order = order ? order : COMPARE(a->stack, b->stack);
	return order ? order : strverscmp(a->id, b->id);
}

static void print_alike(const struct profile *profile, const struct task_line *tasks, FILE *out)
{
	struct stack stack = profile_stack(profile, tasks->stack);
	const char *reason = profile_string(profile, profile_frame(profile, stack.frames[--stack.depth])->name) +
			     strlen(MARKER_WAIT_PREFIX);
	AUTO_FREE char *title =
		mem_printf("Process %u (%s) %s %s%s: %.*s", tasks->pid, profile_string(profile, tasks->thread->process),
			   text_count((double)tasks->alike).text, profile_string(profile, tasks->thread->name),
			   tasks->alike == 1 ? "" : "s", (int)strlen(reason) - 1, reason);

	fputc('\n', out);
	print_text(title, out);
	for (size_t i = 0; i < tasks->alike; i++) {
		fputs(i ? ", " : "\n  ", out);
		print_text(tasks[i].id, out);
	}
	fputc('\n', out);
	for (size_t i = stack.depth; i-- > 0;)
		print_frame(profile, profile_frame(profile, stack.frames[i]), out);
}

void stack_dump_print_tasks(const struct profile *profile, FILE *out)
{
	AUTO_VEC struct VEC(struct task_line) tasks = { 0 };
	AUTO_TABLE struct table counts = TABLE(uint32_t[2], size_t);

	for (uint32_t i = 0; i < profile->samples.len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		const struct thread *thread = profile_thread(profile, sample->thread);

		/* Tasks may share a name. */
		for (size_t n = (size_t)profile_value(profile, i, profile_find_metric(profile, METRIC_TASKS)); n; n--) {
			vec_push(&tasks,
				 { thread->pid, sample->stack, 0, profile_string(profile, thread->label), thread });
			++*(size_t *)table_put(&counts, (uint32_t[]){ thread->pid, sample->stack }, NULL);
		}
	}
	vec_each (task, &tasks)
		task->alike = *(const size_t *)table_get(&counts, (uint32_t[]){ task->pid, task->stack });
	vec_sort(&tasks, compare_tasks);
	for (size_t i = 0; i < tasks.len; i += tasks.items[i].alike)
		print_alike(profile, &tasks.items[i], out);
}
