#include "report/labels.h"

#include "base/text.h"

#include <fnmatch.h>

struct labeller {
	struct document *document;
	const struct profile *profile;
	const struct functions *functions;
	char *folder; /* the working folder, or NULL */
	struct VEC(struct label) labels;
};

static struct label plain_label(const char *name)
{
	return (struct label){ name, "", name, "", "", "" };
}

const struct label *label_create(struct document *document, const char *name)
{
	struct label label = plain_label(name);

	return document_own(document, mem_copy(&label, sizeof(label)));
}

static const char *relative(const struct labeller *labeller, const char *path)
{
	const char *folder = labeller->folder;

	if (folder && text_starts_with(path, folder) && path[strlen(folder)] == '/')
		return path + strlen(folder) + 1;
	return path;
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static struct label frame_label(const struct labeller *labeller, uint32_t number, bool executing_line)
{
	const struct frame *frame = profile_frame(labeller->profile, number);
	struct label label = plain_label(profile_string(labeller->profile, frame->name));

	label.module = profile_string(labeller->profile, frame->module);
	label.file = profile_string(labeller->profile, frame->file);
	label.kind = frame_kind_name(frame->kind);
	label.line = (executing_line && frame->line) || !frame->start_line ? frame->line : frame->start_line;
	label.location = *label.file ? relative(labeller, label.file) : last_part(label.module);
	if (*label.file && label.line)
		label.location = document_printf(labeller->document, "%s:%u", label.location, label.line);
	return label;
}

/* `run` holds the functions of one name. */
static void tell_apart(const struct labeller *labeller, struct label *run, size_t count)
{
	AUTO_INTERNER struct interner locations = { 0 };
	AUTO_FREE uint32_t *uses = mem_array(count + 1, sizeof(*uses));

	for (size_t i = 0; i < count; i++)
		uses[interner_add_string(&locations, run[i].location)]++;
	for (struct label *label = run; label < run + count; label++) {
		const char *module = relative(labeller, label->module);
		uint32_t column =
			profile_frame(labeller->profile, labeller->functions->frame[label - labeller->labels.items])
				->start_column;
		bool is_shared = uses[interner_add_string(&locations, label->location)] > 1;

		if (is_shared && column && *label->file)
			label->location = document_printf(labeller->document, "%s:%u", label->location, column);
		else if (is_shared && *module)
			label->location =
				*label->file ? document_printf(labeller->document, "%s in %s", label->location, module)
					     : module;
		if (*label->location)
			label->qualified = document_printf(labeller->document, "%s (%s)", label->name, label->location);
	}
}

static void label_functions(struct labeller *labeller)
{
	size_t count = labeller->functions->count;

	for (size_t function = 0; function < count; function++)
		vec_push(&labeller->labels, frame_label(labeller, labeller->functions->frame[function], false));
	/* Functions are in the order of their names, which are interned. */
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && labeller->labels.items[end].name == labeller->labels.items[start].name)
			end++;
		if (end - start > 1)
			tell_apart(labeller, labeller->labels.items + start, end - start);
	}
}

static struct label place_label(const struct labeller *labeller, const struct frame *frame, enum subject subject)
{
	const char *module = profile_string(labeller->profile, frame->module);
	struct label label = plain_label("[unknown]");

	if (subject == BY_FILE && frame->file) {
		label.file = profile_string(labeller->profile, frame->file);
		label.name = relative(labeller, label.file);
	} else if (frame->module) {
		label.module = module;
		label.name = last_part(module);
		if (subject == BY_FILE && *label.name != '[')
			label.name = document_printf(labeller->document, "[%s]", label.name);
		else if (label.name != module)
			label.location = relative(labeller, module);
	} else if (frame->kind == FRAME_MARKER) {
		label.name = profile_string(labeller->profile, frame->name);
	}
	label.qualified = label.name;
	return label;
}

struct key {
	uint32_t kind, number;
};

static struct key frame_key(const struct labeller *labeller, uint32_t number, enum subject subject)
{
	const struct frame *frame = profile_frame(labeller->profile, number);

	if (subject == BY_LINE)
		return (struct key){ labeller->functions->of_frame[number], frame->line };
	if (subject == BY_FILE && frame->file)
		return (struct key){ 1, frame->file };
	if (frame->module)
		return (struct key){ 2, frame->module };
	return (struct key){ 0, frame->kind == FRAME_MARKER ? frame->name : 0 };
}

static const uint32_t *label_frames(struct labeller *labeller, enum subject subject)
{
	const struct profile *profile = labeller->profile;
	uint32_t *of_frame = document_own(labeller->document, mem_array(profile->frames.len, sizeof(*of_frame)));
	AUTO_TABLE struct table keys = TABLE_OF_KEYS(struct key);

	for (uint32_t frame = 0; frame < profile->frames.len; frame++) {
		struct key key = frame_key(labeller, frame, subject);
		bool added;

		of_frame[frame] = table_insert(&keys, &key, &added);
		if (added)
			vec_push(&labeller->labels,
				 subject == BY_LINE ? frame_label(labeller, frame, true)
						    : place_label(labeller, profile_frame(profile, frame), subject));
	}
	return of_frame;
}

static struct label process_label(const struct labeller *labeller, const struct thread *thread)
{
	const char *name = profile_string(labeller->profile, thread->process);
	struct label label = plain_label(*name ? name : "[unknown]");

	if (thread->pid)
		label.location = document_printf(labeller->document, "PID %u", thread->pid);
	return label;
}

static const uint32_t *label_threads(struct labeller *labeller, enum subject subject)
{
	const struct profile *profile = labeller->profile;
	uint32_t *of_thread = document_own(labeller->document, mem_array(profile->threads.len, sizeof(*of_thread)));
	AUTO_TABLE struct table keys = TABLE_OF_KEYS(struct key);

	for (uint32_t i = 0; i < profile->threads.len; i++) {
		const struct thread *thread = profile_thread(profile, i);
		struct key key =
			subject == BY_THREAD ? (struct key){ i } : (struct key){ thread->pid, thread->process };
		bool added;

		of_thread[i] = table_insert(&keys, &key, &added);
		if (subject == BY_THREAD)
			vec_push(&labeller->labels,
				 plain_label(document_own(labeller->document, profile_thread_title(profile, i))));
		else if (added)
			vec_push(&labeller->labels, process_label(labeller, thread));
	}
	return of_thread;
}

struct labels labels_create(struct document *document, const struct profile *profile, const struct functions *functions,
			    enum subject subject)
{
	AUTO_FREE char *folder = getcwd(NULL, 0);
	struct labeller labeller = { document, profile, functions, folder };
	struct labels labels = { 0 };

	if (subject == BY_FUNCTION) {
		label_functions(&labeller);
		labels.of_frame = functions->of_frame;
	} else if (subject == BY_PROCESS || subject == BY_THREAD) {
		labels.of_thread = label_threads(&labeller, subject);
	} else {
		labels.of_frame = label_frames(&labeller, subject);
	}
	labels.count = labeller.labels.len;
	vec_push(&labeller.labels, plain_label("[no stack]"));
	labels.items = document_own(document, labeller.labels.items);
	return labels;
}

const char *subject_title(enum subject subject)
{
	static const char *const titles[] = { "Function", "Function", "File", "Module", "Process", "Thread" };

	return titles[subject];
}

size_t labels_find(const struct labels *labels, const char *text, bool *marks)
{
	size_t found = 0;

	for (size_t i = 0; i < labels->count; i++) {
		marks[i] = strcmp(labels->items[i].name, text) == 0 || strcmp(labels->items[i].qualified, text) == 0;
		found += marks[i];
	}
	if (found || !strpbrk(text, "*?"))
		return found;
	for (size_t i = 0; i < labels->count; i++) {
		marks[i] = fnmatch(text, labels->items[i].name, 0) == 0;
		found += marks[i];
	}
	return found;
}
