/* Linked into flametap in place of its ring's reader, this replays what each look at the ring found, as if the machine
 * had $REPLAY_TIMES as many CPUs. Every replay has new IDs and another leaf, so no stack is known already. */
#include "base/clock.h"
#include "base/vec.h"
#include "bpf/abi/shared.h"
#include "sources/bpf/ring.h"

#include <stdio.h>

typedef bool consumer(struct ring *ring, uint64_t end, ring_handler *handle, void *context);
consumer real_consume __asm__("__real_ring_consume");
consumer replay_consume __asm__("__wrap_ring_consume");

static struct {
	ring_handler *handle;
	struct u64_vec kept; /* each record's size, and then the record */
	uint64_t thread, records, samples, drain_time;
} tape;

static void keep(void *context, const void *record, size_t size)
{
	const struct record_header *header = record;
	size_t at = tape.kept.len;

	tape.handle(context, record, size);
	tape.thread = header->type == RECORD_THREAD ? header->id : tape.thread;
	/* Copies are for the first moments of a process, and come no faster than their budget lets them. */
	if (header->type != RECORD_KERNEL_STACK &&
	    (header->type != RECORD_USER_STACK || ((const struct user_stack_record *)record)->end == WALK_NOT_LOADED))
		return;
	vec_resize(&tape.kept, at + 1 + (size + 7) / 8);
	tape.kept.items[at] = size;
	memcpy(&tape.kept.items[at + 1], record, size);
}

static void play(void *context, uint64_t round)
{
	struct count_record count = { .key.kind = COUNT_EVENT, .amount = { 1, NS_PER_MS } };

	for (size_t at = 0; at < tape.kept.len; at += 1 + (tape.kept.items[at] + 7) / 8, tape.records++) {
		struct user_stack_record *user = (void *)&tape.kept.items[at + 1];

		user->header.id += 0x9e3779b97f4a7c15ULL;
		if (user->header.type == RECORD_KERNEL_STACK) {
			count.key.kernel_stack = user->header.id;
			tape.handle(context, user, tape.kept.items[at]);
			continue;
		}
		user->words[0] ^= round ^ (round - 1);
		tape.handle(context, user, tape.kept.items[at]);
		count.header = (struct record_header){ RECORD_COUNT, user->header.window, 0, user->header.time };
		count.key.thread = tape.thread;
		count.key.user_stack = user->header.id;
		tape.handle(context, &count, sizeof(count));
		count.key.kernel_stack = 0;
		tape.records++;
		tape.samples++;
	}
}

bool replay_consume(struct ring *ring, uint64_t end, ring_handler *handle, void *context)
{
	const char *times = getenv("REPLAY_TIMES");

	tape.handle = handle;
	tape.kept.len = 0;
	bool is_done = real_consume(ring, end, keep, context);
	uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
	for (uint64_t round = 1; times && round < strtoull(times, NULL, 10); round++)
		play(context, round);
	tape.drain_time += clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
	return is_done;
}

/* Records and samples for each second of the draining thread, and samples for each second of the collecting one. */
__attribute__((destructor)) static void report(void)
{
	double drain = (double)tape.drain_time / NS_PER_S;

	printf("%f %f %f\n", (double)tape.records / drain, (double)tape.samples / drain,
	       (double)tape.samples / (double)clock_read(CLOCK_THREAD_CPUTIME_ID) * NS_PER_S);
}
