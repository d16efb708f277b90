/* The names that threads have in their runtimes, which the kernel cuts short or never hears. */
#pragma once

#include "capture/hosting/hosts.h"
#include "process/processes.h"

struct named_threads VEC(struct named_thread);

struct waiting_thread {
	struct thread_record record;
	uint32_t attempts;
};
struct waiting_threads VEC(struct waiting_thread);

/* The draining thread's part. */
struct thread_questions {
	const struct hosts *hosts;
	struct waiting_threads waiting; /* for their process's runtime to be known, or to be asked again */
	struct named_threads answers;
	struct table rests; /* PID -> the time before which it is not asked again */
};

void thread_questions_init(struct thread_questions *questions, const struct hosts *hosts);
/* For each thread's record, which comes once in a window. */
void thread_questions_add(struct thread_questions *questions, const struct thread_record *thread);
/* Sends out an errand for each of their processes that has a runtime that knows names. An errand may go through
 * all of a process's threads to find one, so a process rests between two of them, unless the answers are `due`. */
void thread_questions_send(struct thread_questions *questions, struct processes *processes, bool due);
void thread_questions_deinit(struct thread_questions *questions);

/* The collecting thread's part. A name is kept while its thread is sampled, since an ended thread cannot be asked. */
struct thread_names {
	struct table by_thread;
	uint64_t round;
};

void thread_names_init(struct thread_names *names);
void thread_names_deinit(struct thread_names *names);
/* Once for each window. */
void thread_names_update(struct thread_names *names, const struct named_threads *answers);
/* NULL if the kernel's is all that is known. */
const char *thread_names_find(struct thread_names *names, const struct thread_record *thread);
