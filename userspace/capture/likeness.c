#include "capture/likeness.h"

#include "base/memory.h"

enum { PIECE = 4096, SPREAD_PIECES = 16 };

struct comparison {
	struct errand errand;
	struct mapping mapping;
	uint64_t address;
	int fd;
	bool is_alike;
};

/* Only the place that has run must be within the file: huge pages are padded. */
static bool is_same_at(const struct comparison *job, const struct memory *memory, uint64_t address)
{
	char theirs[PIECE], files[PIECE];
	uint64_t distance = (address - job->mapping.start) / PIECE * PIECE;
	ssize_t size = wary_read(job->fd, files, sizeof(files), job->mapping.offset + distance);

	if (size <= 0)
		return size == 0 && address != job->address;
	return memory_read(memory, job->mapping.start + distance, theirs, (size_t)size) &&
	       memcmp(theirs, files, (size_t)size) == 0;
}

static void compare(struct errand *errand, const struct memory *memory)
{
	struct comparison *job = (struct comparison *)errand;
	uint64_t stride = (job->mapping.end - job->mapping.start) / SPREAD_PIECES;
	bool is_alike = is_same_at(job, memory, job->address);

	for (uint64_t i = 0; is_alike && i < SPREAD_PIECES; i++)
		is_alike = is_same_at(job, memory, job->mapping.start + i * stride);
	job->is_alike = is_alike;
}

static void finish(struct errand *errand)
{
	AUTO_FREE struct comparison *job = (struct comparison *)errand;

	origin_settle(job->mapping.origin, job->is_alike);
	origin_release(job->mapping.origin);
	fd_close_at(&job->fd);
}

void likeness_compare(struct errands *errands, const struct mapping *mapping, uint64_t address, uint32_t pid,
		      uint32_t tid)
{
	struct origin *origin = mapping->origin;

	if (origin->is_being_compared)
		return;
	origin->is_being_compared = true;
	origin->references++;
	struct comparison job = { { compare, finish, pid, tid },
				  *mapping,
				  address,
				  origin->likeness->file ? file_open(origin->likeness->file) : -1 };
	errands_add(errands, mem_copy(&job, sizeof(job)));
}
