#include "capture/parked.h"

#include "base/text.h"
#include "capture/errands.h"
#include "process/processes.h"
#include "process/procfs.h"
#include "profile/translation.h"
#include "runtimes/runtime.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

/* An errand has two seconds. */
enum { BATCH = 512, ATTEMPTS = 4, LOOK_INTERVAL_MS = 50 };

struct reading {
	struct errand errand;
	const struct task_reader *reader;
	const void *program;
	uint64_t bias;
	const char *process;
	struct errands *errands;
	int done;

	struct task_list list;
	size_t next; /* the first of the batch */
	struct profile *batch;
	size_t batch_running, batch_unread;
};

static void list_tasks(struct errand *errand, const struct memory *memory)
{
	struct reading *reading = (struct reading *)errand;
	AUTO_FREE struct memory_cache *cache = mem_alloc(sizeof(*cache));
	struct task_list list = { 0 };

	reading->reader->list(&(struct task_visit){ reading->program, reading->bias, &list, memory,
						    memory_cache_init(cache, memory) },
			      &list);
	reading->list = list;
}

static bool are_alike(const struct parked *a, const struct parked *b)
{
	return a->standing == b->standing && a->id == b->id && a->reason == b->reason && a->is_whole == b->is_whole &&
	       a->frames.len == b->frames.len &&
	       (!a->frames.len || memcmp(a->frames.items, b->frames.items, a->frames.len * sizeof(uint32_t)) == 0);
}

/* One that never lies still for two reads counts as running. */
static struct parked read_steadily(const struct reading *reading, const struct task_visit *visit, uint64_t address)
{
	struct parked last = { TASK_RUNNING };

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct parked task = { 0 };

		reading->reader->read(visit, address, &task);
		bool is_steady = task.standing != TASK_RUNNING && are_alike(&task, &last);
		vec_free(&last.frames);
		last = task;
		if (is_steady)
			return last;
	}
	last.standing = TASK_RUNNING;
	return last;
}

static void enter_task(const struct reading *reading, const struct parked *task, struct profile *profile)
{
	AUTO_FREE char *wait = mem_printf(MARKER_WAIT_PREFIX "%s]", profile_string(profile, task->reason));
	AUTO_VEC struct u32_vec frames = { 0 };
	struct thread thread = { .pid = reading->errand.pid,
				 .process = profile_add_string(profile, reading->process),
				 .name = profile_add_string(profile, reading->reader->noun),
				 .label = task->id };

	if (!task->is_whole)
		vec_push(&frames, profile_add_marker(profile, task->frames.len < MAX_USER_FRAMES ? MARKER_INCOMPLETE
												 : MARKER_TRUNCATED));
	for (size_t i = task->frames.len; i-- > 0;)
		vec_push(&frames, task->frames.items[i]);
	vec_push(&frames, profile_add_marker(profile, wait));
	uint32_t sample = profile_add_sample(profile, profile_add_thread(profile, &thread),
					     profile_add_stack(profile, frames.items, frames.len));
	profile_add_value(profile, sample, profile_add_metric(profile, METRIC_TASKS, UNIT_COUNT), 1);
}

static void read_batch(struct errand *errand, const struct memory *memory)
{
	struct reading *reading = (struct reading *)errand;
	AUTO_FREE struct memory_cache *cache = mem_alloc(sizeof(*cache));
	AUTO_TABLE struct table known = TABLE(uint64_t[2], uint32_t);
	struct task_visit visit = {
		reading->program, reading->bias, &reading->list, memory, memory_cache_init(cache, memory),
		profile_create(), &known
	};
	size_t running = 0, unread = 0;

	for (size_t i = reading->next; i < reading->next + BATCH && i < reading->list.addresses.len; i++) {
		struct parked task = read_steadily(reading, &visit, reading->list.addresses.items[i]);

		running += task.standing == TASK_RUNNING;
		unread += task.standing == TASK_GONE &&
			  !memory_read(memory, reading->list.addresses.items[i], &(char){ 0 }, 1);
		if (task.standing == TASK_PARKED)
			enter_task(reading, &task, visit.profile);
		vec_free(&task.frames);
	}
	reading->batch_running = running;
	reading->batch_unread = unread;
	reading->batch = visit.profile;
}

/* The reading is its caller's. */
static void keep(struct errand *errand)
{
}

static void run_errand(struct reading *reading, void (*run)(struct errand *errand, const struct memory *memory))
{
	eventfd_t count;

	reading->errand.run = run;
	reading->errand.finish = keep;
	errands_add(reading->errands, &reading->errand);
	while (!errands_update(reading->errands)) {
		if (poll(&(struct pollfd){ reading->done, POLLIN }, 1, LOOK_INTERVAL_MS) > 0)
			eventfd_read(reading->done, &count);
	}
}

static void add_batch(const struct profile *batch, struct profile *profile)
{
	AUTO_TRANSLATION translation = translation_init(profile, batch);
	AUTO_FREE uint32_t *samples = mem_array(batch->samples.len, sizeof(*samples));

	translate_metrics(&translation);
	translate_samples(&translation, samples);
}

static void read_program(struct reading *reading, struct profile *profile)
{
	const char *noun = reading->reader->noun;
	size_t running = 0;

	run_errand(reading, list_tasks);
	for (reading->next = 0; reading->next < reading->list.addresses.len; reading->next += BATCH) {
		run_errand(reading, read_batch);
		AUTO(profile) batch = TAKE(reading->batch);
		add_batch(batch, profile);
		running += reading->batch_running;
		if (reading->batch_unread)
			reading->list.trouble = "their memory has gone, or does not answer";
	}
	AUTO_FREE char *missing = mem_printf("The %ss of process %u are missing, or some are: %s.", noun,
					     reading->errand.pid, reading->list.trouble ?: "");
	AUTO_FREE char *busy =
		mem_printf("Process %u has %s more %s%s, running or in a system call.", reading->errand.pid,
			   text_count((double)running).text, noun, running == 1 ? "" : "s");
	if (reading->list.trouble)
		profile_add_once(profile, &profile->info.notes, missing);
	if (running)
		profile_add_once(profile, &profile->info.notes, busy);
	vec_free(&reading->list.addresses);
}

/* True if the mapping is the start of a runtime's code. */
static bool read_mapping(struct reading *reading, const struct mapping *mapping, struct profile *profile)
{
	AUTO(elf_file)
	elf = mapping->origin->kind == ORIGIN_FILE && mapping->origin->file ? file_open_elf(mapping->origin->file)
									    : NULL;
	struct recognition text;
	bool has_runtime = false;

	if (!elf || !elf_file_is_wide(elf) || !recognition_place(&text, elf) ||
	    text.text_offset - mapping->offset >= mapping->end - mapping->start)
		return false;
	reading->bias = mapping->start + (text.text_offset - mapping->offset) - text.text_address;
	each_runtime (runtime, tasks) {
		void *program = runtime->tasks->open(elf);

		if (!program)
			continue;
		reading->reader = runtime->tasks;
		reading->program = program;
		read_program(reading, profile);
		runtime->tasks->close(program);
		has_runtime = true;
	}
	return has_runtime;
}

static uint64_t no_token(void *context, uint32_t kernel_pid)
{
	return 0;
}

struct error *parked_read(uint32_t pid, const char *process, struct profile *profile, bool *has_runtime)
{
	AUTO_CLOSE int done = eventfd(0, EFD_CLOEXEC);
	struct reading reading = { { .pid = pid, .tid = procfs_live_thread(pid, pid) },
				   .process = process,
				   .done = done };

	if (done < 0)
		return error_errno(errno, "cannot read the tasks of process %u", pid);
	TRY(errands_create(done, &reading.errands));
	struct processes *processes = processes_create(FOLLOW_KNOWN, (struct token_source){ no_token });
	const struct image *image = processes_find_live(processes, pid);

	profile_add_metric(profile, METRIC_TASKS, UNIT_COUNT);
	for (size_t i = 0; image && i < image->live.len; i++)
		*has_runtime |= read_mapping(&reading, &image->live.items[i], profile);
	processes_destroy(processes);
	errands_destroy(reading.errands);
	return NULL;
}

static bool has_sign(const struct profile *profile, const struct task_reader *reader)
{
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const struct frame *frame = profile_frame(profile, i);

		if (reader->is_sign(profile_string(profile, frame->name), profile_string(profile, frame->file)))
			return true;
	}
	return false;
}

const char *parked_add_notes(struct profile *profile)
{
	string_id last = 0;

	each_runtime (runtime, tasks) {
		if (!has_sign(profile, runtime->tasks))
			continue;
		AUTO_FREE char *note =
			mem_printf("Parked %ss are on no thread, so their waits are not shown. 'flametap "
				   "dump --tasks' lists them.",
				   runtime->tasks->noun);
		profile_add_once(profile, &profile->info.notes, note);
		last = profile_add_string(profile, note);
	}
	return last ? profile_string(profile, last) : NULL;
}
