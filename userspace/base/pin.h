/* Keeps an inode alive. An unreadable mapping does that without a descriptor, and /proc/self/map_files opens it again;
 * without the capability for that, a descriptor is kept. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pin {
	void *mapping;
	int fd;
	uint64_t risk; /* see wary.h */
};

#define PIN_NONE ((struct pin){ .fd = -1 })

/* `fd` stays the caller's. */
struct pin pin_create(int fd);
void pin_release(const struct pin *pin);
/* A new read-only descriptor, or -1 with errno. */
int pin_open(const struct pin *pin);

static inline bool pin_holds(const struct pin *pin)
{
	return pin->mapping || pin->fd >= 0;
}
