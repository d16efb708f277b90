#include "sources/bpf/ring.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

struct error *ring_init(struct ring *ring, int map, size_t size)
{
	void *consumer = mmap(NULL, page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	if (consumer == MAP_FAILED)
		return error_errno(errno, "cannot map the sampler's ring");
	ring->consumer = consumer;
	void *producer = mmap(NULL, page_size() + 2 * size, PROT_READ, MAP_SHARED, map, (off_t)page_size());
	if (producer == MAP_FAILED)
		return error_errno(errno, "cannot map the sampler's ring");
	ring->producer = producer;
	ring->data = (const char *)producer + page_size();
	ring->size = size;
	return NULL;
}

void ring_deinit(struct ring *ring)
{
	if (ring->consumer)
		munmap((void *)ring->consumer, page_size());
	if (ring->producer)
		munmap((void *)ring->producer, page_size() + 2 * ring->size);
	*ring = (struct ring){ 0 };
}

uint64_t ring_end(const struct ring *ring)
{
	return atomic_load_explicit(ring->producer, memory_order_acquire);
}

size_t ring_used(const struct ring *ring)
{
	uint64_t start = *ring->consumer;

	return ring_end(ring) - start;
}

static bool visit(const struct ring *ring, uint64_t end, ring_handler *handle, void *context, bool consume)
{
	for (uint64_t at = *ring->consumer; at < end;) {
		const char *header = ring->data + (at & (ring->size - 1));
		uint32_t word = atomic_load_explicit((const _Atomic uint32_t *)header, memory_order_acquire);
		uint32_t size = word & ~(uint32_t)(BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT);

		if (word & BPF_RINGBUF_BUSY_BIT)
			return false;
		if (!(word & BPF_RINGBUF_DISCARD_BIT))
			handle(context, header + BPF_RINGBUF_HDR_SZ, size);
		at += (size + BPF_RINGBUF_HDR_SZ + 7) & ~7U;
		if (consume)
			atomic_store_explicit(ring->consumer, at, memory_order_release);
	}
	return true;
}

bool ring_peek(const struct ring *ring, uint64_t end, ring_handler *handle, void *context)
{
	return visit(ring, end, handle, context, false);
}

bool ring_consume(struct ring *ring, uint64_t end, ring_handler *handle, void *context)
{
	return visit(ring, end, handle, context, true);
}
