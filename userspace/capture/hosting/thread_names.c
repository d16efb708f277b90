#include "capture/hosting/thread_names.h"

#include "base/clock.h"
#include "process/procfs.h"

#define IDLE_ROUNDS 32
#define REST_PER_WORK 20
#define PATIENCE (2 * NS_PER_S)

/* A thread may be sampled before its runtime has heard of it. These count from that sample. */
static const uint64_t attempt_times[] = { 0, 30 * NS_PER_MS, 300 * NS_PER_MS };

struct thread_question {
	struct errand errand;
	struct thread_questions *owner;
	struct runtime_process process;
	struct named_threads threads;
	struct waiting_threads asked; /* the same ones */
	uint64_t cost; /* in CPU time */
};

struct thread_key {
	uint32_t pid, tid;
	char comm[COMM_SIZE];
};

struct kept_name {
	char *name;
	uint64_t round;
};

static void answer(struct errand *errand, const struct memory *memory)
{
	struct thread_question *question = (struct thread_question *)errand;
	uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct task_status status;
	bool is_nested = procfs_status(errand->pid, &status) && status.local_pid != errand->pid;

	vec_each (thread, &question->threads)
		thread->own_tid = !is_nested ? thread->tid : procfs_status(thread->tid, &status) ? status.local_tid : 0;
	each_runtime (runtime, name_threads) {
		if (question->process.present >> runtime_kind_of(runtime) & 1)
			runtime->name_threads(memory, &question->process, question->threads.items,
					      question->threads.len);
	}
	question->cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
}

static void finish(struct errand *errand)
{
	AUTO_FREE struct thread_question *question = (struct thread_question *)errand;

	*(uint64_t *)table_put(&question->owner->rests, &errand->pid, NULL) =
		clock_now() + question->cost * REST_PER_WORK;
	vec_each (thread, &question->threads) {
		struct waiting_thread *asked = &question->asked.items[thread - question->threads.items];

		if (*thread->name)
			vec_push(&question->owner->answers, *thread);
		else if (thread->tid != thread->pid && ++asked->attempts < ARRAY_LEN(attempt_times))
			vec_push(&question->owner->waiting, *asked);
	}
	vec_free(&question->asked);
	vec_free(&question->threads);
}

static bool knows_names(const struct runtime_process *process)
{
	each_runtime (runtime, name_threads) {
		if (process->present >> runtime_kind_of(runtime) & 1)
			return true;
	}
	return false;
}

void thread_questions_init(struct thread_questions *questions, const struct hosts *hosts)
{
	*questions = (struct thread_questions){ hosts, .rests = TABLE(uint32_t, uint64_t) };
}

void thread_questions_add(struct thread_questions *questions, const struct thread_record *thread)
{
	vec_push(&questions->waiting, { *thread });
}

static void end_rests(struct table *rests)
{
	for (size_t i = rests->len; i-- > 0;) {
		uint32_t pid = *(const uint32_t *)table_key(rests, i);

		if (*(const uint64_t *)table_value(rests, i) <= clock_now())
			table_remove(rests, &pid);
	}
}

void thread_questions_send(struct thread_questions *questions, struct processes *processes, bool due)
{
	AUTO_TABLE struct table open = TABLE(uint32_t, struct thread_question *);
	size_t kept = 0;

	end_rests(&questions->rests);
	vec_each (waiting, &questions->waiting) {
		const struct thread_record *record = &waiting->record;
		const struct image *image = processes_current(processes, record->pid);
		const struct runtime_process *process =
			image ? hosts_find(questions->hosts, record->pid, image->layout) : NULL;
		struct named_thread thread = { record->pid, record->tid };
		bool is_early =
			(waiting->attempts && record->header.time + attempt_times[waiting->attempts] > clock_now()) ||
			(!due && table_get(&questions->rests, &record->pid));

		if (is_early || (process && process->awaited && record->header.time + PATIENCE > clock_now()))
			questions->waiting.items[kept++] = *waiting;
		if (is_early || !process || process->awaited || !knows_names(process))
			continue;
		struct thread_question **slot = table_put(&open, &record->pid, NULL);
		if (!*slot) {
			*slot = mem_alloc(sizeof(**slot));
			**slot = (struct thread_question){ { answer, finish, record->pid, record->tid },
							   questions,
							   *process };
		}
		memcpy(thread.comm, record->name, sizeof(thread.comm));
		vec_push(&(*slot)->threads, thread);
		vec_push(&(*slot)->asked, *waiting);
	}
	questions->waiting.len = kept;
	for (size_t i = 0; i < open.len; i++) {
		*(uint64_t *)table_put(&questions->rests, table_key(&open, i), NULL) = TIME_NEVER;
		errands_add(questions->hosts->errands, *(struct errand **)table_value(&open, i));
	}
}

void thread_questions_deinit(struct thread_questions *questions)
{
	vec_free(&questions->waiting);
	vec_free(&questions->answers);
	table_deinit(&questions->rests);
}

void thread_names_init(struct thread_names *names)
{
	names->by_thread = TABLE(struct thread_key, struct kept_name);
}

void thread_names_deinit(struct thread_names *names)
{
	for (size_t i = 0; i < names->by_thread.len; i++)
		free(((struct kept_name *)table_value(&names->by_thread, i))->name);
	table_deinit(&names->by_thread);
}

static struct thread_key key_of(uint32_t pid, uint32_t tid, const char *comm)
{
	struct thread_key key = { pid, tid };

	memcpy(key.comm, comm, sizeof(key.comm));
	return key;
}

void thread_names_update(struct thread_names *names, const struct named_threads *answers)
{
	names->round++;
	for (size_t i = names->by_thread.len; i-- > 0;) {
		struct thread_key key = *(const struct thread_key *)table_key(&names->by_thread, i);
		struct kept_name *kept = table_value(&names->by_thread, i);

		if (kept->round + IDLE_ROUNDS > names->round)
			continue;
		free(kept->name);
		table_remove(&names->by_thread, &key);
	}
	vec_each (thread, answers) {
		struct thread_key key = key_of(thread->pid, thread->tid, thread->comm);
		struct kept_name *kept = table_put(&names->by_thread, &key, NULL);

		free(kept->name);
		*kept = (struct kept_name){ mem_string(thread->name), names->round };
	}
}

const char *thread_names_find(struct thread_names *names, const struct thread_record *thread)
{
	struct thread_key key = key_of(thread->pid, thread->tid, thread->name);
	struct kept_name *kept = table_get(&names->by_thread, &key);

	if (!kept)
		return NULL;
	kept->round = names->round;
	return kept->name;
}
