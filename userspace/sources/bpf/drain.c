#include "sources/bpf/drain.h"

#include "base/clock.h"
#include "capture/hosting/merge.h"
#include "capture/stacks.h"
#include "sources/bpf/counts.h"
#include "sources/bpf/requirements.h"
#include "sources/bpf/ring.h"
#include "sources/bpf/spaces.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#define LOOK_INTERVAL_MS 100
#define CHORE_INTERVAL (500 * NS_PER_MS)
/* How long replaced mappings and ended processes are kept for records that are still on their way. */
#define HISTORY (1 * NS_PER_S)
/* How long a window waits for reads of the targets. It is less than the wait for a main thread that seems stuck. */
#define CUT_PATIENCE (8 * NS_PER_S)

enum request { REQUEST_NONE, REQUEST_CUT, REQUEST_LAST_CUT, REQUEST_QUIT };

struct drain {
	const struct capture_options *options;
	struct program *program;
	struct targets *targets;
	struct probes *probes;

	struct ring ring;
	struct cpus cpus;
	struct sideband sideband;
	struct processes *processes;
	struct tables *tables;
	struct spaces spaces;
	struct errands *errands;
	struct hosts hosts;
	struct codes codes;
	struct thread_questions thread_questions;
	struct stacks stacks;
	struct u32_vec changed; /* PIDs with new code that may need probes, or hold a runtime */
	struct window *current, *closing;
	uint64_t closing_errands; /* 1 plus the errands that `closing` needs, or 0 until its last stack is whole */
	uint64_t next_chores, last_chores, next_target_check;
	int epoll, wake, ended;

	/* Shared with the collector. */
	pthread_t thread;
	bool is_started;
	_Atomic enum request request;
	sem_t window_ready;
	struct window *finished;
};

static void on_code(void *context, struct image *image, bool may_be_unnoticed)
{
	struct drain *drain = context;

	if (may_be_unnoticed)
		spaces_invalidate(&drain->spaces, image);
	if (drain->changed.len && vec_last(&drain->changed) == image->pid)
		return;
	if (drain->probes || (drain->program->has_waits && hosts_suspect(&image->live)))
		vec_push(&drain->changed, image->pid);
}

static struct image *examine_process(struct drain *drain, uint32_t pid)
{
	struct image *image = processes_find_live(drain->processes, pid);

	if (image)
		hosts_examine(&drain->hosts, image, image->layout, 0);
	return image;
}

static void offer_changed_processes(struct drain *drain)
{
	vec_each (pid, &drain->changed) {
		if (drain->targets->chosen && !targets_include(drain->program, *pid))
			continue;
		struct image *image = examine_process(drain, *pid);

		if (drain->probes)
			probes_offer(drain->probes, *pid, image);
	}
	drain->changed.len = 0;
}

static void on_record(void *context, const void *record, size_t size)
{
	struct drain *drain = context;
	const struct record_header *header = record;
	bool is_late = drain->closing && header->window == drain->closing->number;
	struct window *window = is_late ? drain->closing : drain->current;

	switch (header->type) {
	case RECORD_THREAD:
		thread_questions_add(&drain->thread_questions,
				     memcpy(table_put(&window->threads, &header->id, NULL), record, size));
		break;
	case RECORD_WAKER:
		memcpy(table_put(&window->wakers, &header->id, NULL), record, size);
		break;
	case RECORD_HOLDING:
		vec_push(&window->holdings, *(const struct holding_record *)record);
		break;
	case RECORD_KERNEL_STACK:
		stacks_add_kernel(&drain->stacks, window, record, size);
		break;
	case RECORD_USER_STACK:
		stacks_add_user(&drain->stacks, window, record, size);
		break;
	case RECORD_PAGE:
	case RECORD_PIECE:
		stacks_add_page(&drain->stacks, record);
		break;
	case RECORD_CODE:
		codes_add(&drain->codes, record, size);
		break;
	case RECORD_MOVE:
		processes_doubt_one(drain->processes, (uint32_t)((const struct move_record *)record)->pid,
				    header->time);
		break;
	case RECORD_COUNT:
		window_add_record(window, record, drain->options->timeline);
		break;
	default:
		break;
	}
}

static void note_sampled(void *passers, const void *record, size_t size)
{
	const struct user_stack_record *user = record;

	if (user->header.type == RECORD_USER_STACK)
		passers_note(passers, user->pid, PASSER_MATTERS);
}

/* Every BPF record before `end` is older than the time read after it, so the mappings that it needs are applied. */
static void read_rings(struct drain *drain)
{
	uint64_t before = clock_now();
	uint64_t end = ring_end(&drain->ring);

	/* Probes must hear of every process, sampled or not. */
	if (!drain->probes && ring_peek(&drain->ring, end, note_sampled, &drain->sideband.passers))
		drain->sideband.samples_known_until = before;
	sideband_apply(&drain->sideband, &drain->cpus, clock_now(), drain->closing ? drain->closing : drain->current);
	while (!ring_consume(&drain->ring, end, on_record, drain))
		usleep(20);
}

static void begin_cut(struct drain *drain)
{
	errands_set_deadline(drain->errands, clock_now() + CUT_PATIENCE);
	drain->closing = drain->current;
	drain->current = window_create(drain->closing->number + 1);
	counts_switch(drain->program, drain->current->number);
	read_rings(drain);
	counts_read(drain->program, drain->closing);
	stacks_drop_orphans(&drain->stacks, drain->closing->number);
	hosts_trim(&drain->hosts);
}

static void finish_cut(struct drain *drain)
{
	const atomic_bool *hurry = drain->options->symbols.hurry;

	if (hurry && *hurry)
		stacks_retry(&drain->stacks, true);
	if (stacks_are_pending(&drain->stacks, drain->closing))
		return;
	if (!drain->closing_errands) {
		thread_questions_send(&drain->thread_questions, drain->processes, true);
		drain->closing_errands = errands_added(drain->errands) + 1;
		codes_trim(&drain->codes, drain->closing->number);
	}
	if (errands_finished(drain->errands) + 1 < drain->closing_errands)
		return;
	drain->closing_errands = 0;
	errands_set_deadline(drain->errands, TIME_NEVER);
	merge_check_steps(drain->closing);
	drain->closing->thread_names = drain->thread_questions.answers;
	drain->thread_questions.answers = (struct named_threads){ 0 };
	drain->finished = TAKE(drain->closing);
	sem_post(&drain->window_ready);
}

/* `read_until` is a time before which all records have been read. */
static void do_chores(struct drain *drain, uint64_t read_until)
{
	uint64_t oldest = stacks_oldest_pending(&drain->stacks);

	if (cpus_revive(&drain->cpus))
		processes_doubt(drain->processes, drain->last_chores);
	oldest = oldest < read_until ? oldest : read_until;
	processes_forget_before(drain->processes, oldest > HISTORY ? oldest - HISTORY : 0);
	spaces_trim(&drain->spaces);
	if (drain->stacks.pending.len == 0)
		tables_evict(drain->tables, read_until);
	drain->last_chores = read_until;
	drain->next_chores = clock_now() + CHORE_INTERVAL;
}

/* Returns true if a target's descriptor was among those that woke us. */
static bool wait_for_work(struct drain *drain, uint64_t deadline)
{
	struct epoll_event events[16];
	uint64_t now = clock_now();
	uint64_t wait = deadline > now ? (deadline - now - 1) / NS_PER_MS + 1 : 0;
	int count = epoll_wait(drain->epoll, events, ARRAY_LEN(events),
			       wait < LOOK_INTERVAL_MS ? (int)wait : LOOK_INTERVAL_MS);
	bool target_stirred = false;

	for (int i = 0; i < count; i++)
		target_stirred |= events[i].data.u32;
	return target_stirred;
}

static void *run(void *argument)
{
	struct drain *drain = argument;

	setpriority(PRIO_PROCESS, (id_t)gettid(), HURRIED_NICENESS);
	for (;;) {
		uint64_t next_pace = cpus_keep_pace(&drain->cpus), next_look = watches_update(&drain->stacks.watches);
		bool target_stirred = wait_for_work(drain, next_pace < next_look ? next_pace : next_look);
		enum request request = atomic_exchange(&drain->request, REQUEST_NONE);
		uint64_t now = clock_now();

		if (request == REQUEST_QUIT)
			return NULL;
		if (request == REQUEST_LAST_CUT)
			cpus_stop_sampling(&drain->cpus);
		bool has_news = tables_update(drain->tables);
		has_news |= errands_update(drain->errands);
		if (request == REQUEST_NONE)
			read_rings(drain);
		else
			begin_cut(drain);
		if (has_news)
			stacks_retry(&drain->stacks, false);
		thread_questions_send(&drain->thread_questions, drain->processes, false);
		offer_changed_processes(drain);
		if (drain->closing)
			finish_cut(drain);
		if (target_stirred || now >= drain->next_target_check) {
			bool ended = targets_have_ended(drain->targets, drain->program);

			drain->next_target_check = ended ? TIME_NEVER : now + LOOK_INTERVAL_MS * NS_PER_MS;
			if (drain->probes)
				targets_list_newcomers(drain->targets, drain->program, &drain->changed);
			if (ended)
				eventfd_write(drain->ended, 1);
		}
		if (now >= drain->next_chores)
			do_chores(drain, now);
	}
}

/* Edge-triggered: a ring that holds anything is readable, but we want to hear only when BPF asks for it. */
static void watch(const struct drain *drain, int fd, bool is_target)
{
	epoll_ctl(drain->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN | EPOLLET, { .u32 = is_target } });
}

static enum following following_of(const struct capture_options *options)
{
	if (options->all || options->cgroup || options_choose(options))
		return FOLLOW_ALL;
	return options->children || options->command_pid ? FOLLOW_CHILDREN : FOLLOW_KNOWN;
}

static struct error *open_sources(struct drain *drain, const struct limits *limits,
				  const struct perf_event_attr *sampler)
{
	struct program *program = drain->program;

	drain->cpus = (struct cpus){
		.sampler = sampler ? *sampler : (struct perf_event_attr){ 0 },
		.event_name = drain->options->event ? drain->options->event : EVENT_CPU_CLOCK,
		.program = sampler ? program->on_event : -1,
		.ring_size = limits->sideband,
		/* A new interpreter must be known before its first wait, which may be its only one. */
		.wake_for_each_record =
			drain->probes || (program->has_waits && following_of(drain->options) != FOLLOW_KNOWN),
		.epoll = drain->epoll,
	};
	TRY(ring_init(&drain->ring, program->ring, limits->ring));
	watch(drain, program->ring, false);
	watch(drain, drain->wake, false);
	vec_each (process, &drain->targets->processes)
		watch(drain, process->pidfd, true);
	return cpus_open(&drain->cpus, program->cpus);
}

static struct error *set_up_capture(struct drain *drain, const struct limits *limits)
{
	const struct mirror *mirror = &drain->spaces.mirror;
	long kernel_depth = requirements_kernel_setting("perf_event_max_stack");

	spaces_init(&drain->spaces, drain->program);
	TRY(tables_create(drain->options->unwind == UNWIND_AUTO ? mirror : NULL, &drain->options->symbols,
			  limits->tables, drain->wake, &drain->tables));
	drain->spaces.tables = drain->tables;
	TRY(errands_create(drain->wake, &drain->errands));
	drain->hosts = (struct hosts){ mirror, drain->errands, drain->tables };
	hosts_init(&drain->hosts);
	drain->codes = (struct codes){ &drain->hosts, drain->errands };
	codes_init(&drain->codes);
	thread_questions_init(&drain->thread_questions, &drain->hosts);
	drain->stacks = (struct stacks){
		.options = drain->options,
		.processes = drain->processes,
		.tables = drain->tables,
		.mirror = mirror,
		.hosts = &drain->hosts,
		.codes = &drain->codes,
		.errands = drain->errands,
		.trusts_tokens = drain->program->sees_mappings,
		.pending_limit = limits->pending,
		.kernel_depth_limit =
			kernel_depth > 0 && kernel_depth < MAX_KERNEL_FRAMES ? (size_t)kernel_depth : MAX_KERNEL_FRAMES,
	};
	stacks_init(&drain->stacks);
	return NULL;
}

struct error *drain_create(struct program *program, struct targets *targets, const struct limits *limits,
			   const struct perf_event_attr *sampler, struct probes *probes, struct drain **created)
{
	const struct capture_options *options = targets->options;
	struct drain *drain = *created = mem_alloc(sizeof(*drain));

	*drain = (struct drain){
		.options = options,
		.program = program,
		.targets = targets,
		.probes = probes,
		.processes = processes_create(following_of(options),
					      (struct token_source){ spaces_current_token, &drain->spaces }),
		.current = window_create(0),
		.last_chores = clock_now(),
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.wake = eventfd(0, EFD_CLOEXEC),
		.ended = eventfd(0, EFD_CLOEXEC),
	};
	sem_init(&drain->window_ready, 0, 0);
	if (drain->epoll < 0 || drain->wake < 0 || drain->ended < 0)
		return error_errno(errno, "cannot set up the sampler");
	drain->sideband = (struct sideband){ drain->processes, on_code, drain };
	TRY(set_up_capture(drain, limits));
	return open_sources(drain, limits, sampler);
}

void drain_follow_process(struct drain *drain, uint32_t pid)
{
	processes_follow(drain->processes, pid);
}

struct file *drain_open_path(struct drain *drain, const char *path)
{
	return processes_open_path(drain->processes, path);
}

struct image *drain_learn_process(struct drain *drain, uint32_t pid)
{
	read_rings(drain);
	return examine_process(drain, pid);
}

void drain_learn_file(struct drain *drain, struct file *file)
{
	tables_load(drain->tables, file);
	hosts_learn_file(&drain->hosts, file);
	for (; !tables_load(drain->tables, file); tables_update(drain->tables))
		wait_for_work(drain, TIME_NEVER);
}

struct error *drain_start(struct drain *drain)
{
	int code = pthread_create(&drain->thread, NULL, run, drain);

	if (code)
		return error_errno(code, "cannot start a thread");
	pthread_setname_np(drain->thread, "flametap-drain");
	drain->is_started = true;
	return NULL;
}

static void ask(struct drain *drain, enum request request)
{
	drain->request = request;
	eventfd_write(drain->wake, 1);
}

void drain_destroy(struct drain *drain)
{
	if (!drain)
		return;
	if (drain->is_started) {
		ask(drain, REQUEST_QUIT);
		pthread_join(drain->thread, NULL);
	}
	cpus_close(&drain->cpus);
	ring_deinit(&drain->ring);
	errands_destroy(drain->errands);
	stacks_deinit(&drain->stacks);
	thread_questions_deinit(&drain->thread_questions);
	codes_deinit(&drain->codes);
	hosts_deinit(&drain->hosts);
	tables_destroy(drain->tables);
	spaces_deinit(&drain->spaces);
	sideband_deinit(&drain->sideband);
	processes_destroy(drain->processes);
	window_destroy(drain->current);
	vec_free(&drain->changed);
	sem_destroy(&drain->window_ready);
	fd_close_at(&drain->epoll);
	fd_close_at(&drain->wake);
	fd_close_at(&drain->ended);
	free(drain);
}

struct window *drain_cut(struct drain *drain, bool is_last)
{
	ask(drain, is_last ? REQUEST_LAST_CUT : REQUEST_CUT);
	while (sem_wait(&drain->window_ready) != 0)
		;
	return TAKE(drain->finished);
}

const struct ring *drain_ring(const struct drain *drain)
{
	return &drain->ring;
}

void drain_wait_for_room(struct drain *drain)
{
	while (ring_used(&drain->ring) > drain->ring.size / 8) {
		eventfd_write(drain->wake, 1);
		usleep(200);
	}
}

int drain_ended_fd(const struct drain *drain)
{
	return drain->ended;
}
