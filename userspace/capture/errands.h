/* The thread that reads targets' memory, which can block for ever: on a page that a process supplies itself, or on a
 * dead network mount. Such a read is left behind with its thread, and the errand is begun again on another, where reads
 * of that process fail. The draining thread owns this. */
#pragma once

#include "base/error.h"
#include "runtimes/memory.h"

/* A process that lives for a millisecond, or an object that stays in its place for one, must be looked at within it,
 * however busy the machine. */
#define HURRIED_NICENESS (-15)

/* The start of a larger struct. */
struct errand {
	/* On the other thread. It may be cut short within any read, so it publishes its result last. */
	void (*run)(struct errand *errand, const struct memory *memory);
	/* On the owner's, afterwards or at the end instead. It frees the errand. */
	void (*finish)(struct errand *errand);
	uint32_t pid, tid;
};

struct errands;

/* `done_fd` is signalled when errands are done. */
MUST_USE struct error *errands_create(int done_fd, struct errands **errands);
void errands_destroy(struct errands *errands);

void errands_add(struct errands *errands, struct errand *errand);
/* From `time` on every read fails, until that is moved again. Then errands finish at once, however many there are. */
void errands_set_deadline(struct errands *errands, uint64_t time);
/* Finishes those that are done, and returns true if there were any. Call it several times a second. */
bool errands_update(struct errands *errands);
/* Errands finish in order, so these two tell whether all up to some moment have. */
uint64_t errands_added(const struct errands *errands);
uint64_t errands_finished(const struct errands *errands);
