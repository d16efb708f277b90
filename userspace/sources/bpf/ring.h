/* The reader of the BPF ring. Unlike libbpf's, it can stop at a position noted earlier, which is what keeps its
 * records in step with the side-band ones. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	_Atomic uint64_t *consumer;
	const _Atomic uint64_t *producer;
	const char *data; /* mapped twice over, so that no record wraps */
	size_t size;
};

typedef void ring_handler(void *context, const void *record, size_t size);

MUST_USE struct error *ring_init(struct ring *ring, int map, size_t size);
void ring_deinit(struct ring *ring);
/* Where the records that exist now end. */
uint64_t ring_end(const struct ring *ring);
/* Any thread may ask. */
size_t ring_used(const struct ring *ring);
/* The same as ring_consume(), but the records stay. */
bool ring_peek(const struct ring *ring, uint64_t end, ring_handler *handle, void *context);
/* Handles the records before `end`. False if it had to stop at one that is still being written. */
bool ring_consume(struct ring *ring, uint64_t end, ring_handler *handle, void *context);
