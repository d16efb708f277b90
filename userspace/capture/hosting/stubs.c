#include "capture/hosting/stubs.h"

#include "base/memory.h"

enum { PIECE = 4096, FEWEST_COPIES = 8, COMPARED_BYTES = 6 };

struct examination {
	struct errand errand;
	struct origin *origin;
	uint64_t return_address, code;
};

static void examine(struct errand *errand, const struct memory *memory)
{
	struct examination *job = (struct examination *)errand;
	char piece[PIECE];
	uint64_t code;
	int copies = 0;

	if (!memory_read(memory, job->return_address - 1, &code, sizeof(code)) ||
	    !memory_read(memory, job->return_address / PIECE * PIECE, piece, sizeof(piece)))
		return;
	for (size_t at = 0; at + COMPARED_BYTES <= sizeof(piece); at++)
		copies += memcmp(piece + at, &code, COMPARED_BYTES) == 0;
	job->code = copies >= FEWEST_COPIES ? code : 0;
}

static void finish(struct errand *errand)
{
	AUTO_FREE struct examination *job = (struct examination *)errand;

	job->origin->stub_code = job->code;
	job->origin->stubs = STUBS_EXAMINED;
	origin_release(job->origin);
}

void stubs_examine(struct errands *errands, struct origin *origin, uint64_t return_address, uint32_t pid, uint32_t tid)
{
	if (origin->stubs != STUBS_UNKNOWN)
		return;
	origin->stubs = STUBS_AWAITED;
	origin->references++;
	struct examination job = { { examine, finish, pid, tid }, origin, return_address };
	errands_add(errands, mem_copy(&job, sizeof(job)));
}
