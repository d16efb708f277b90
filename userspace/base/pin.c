#include "base/pin.h"

#include "base/memory.h"
#include "base/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

int pin_open(const struct pin *pin)
{
	uintptr_t start = (uintptr_t)pin->mapping;
	char path[80];

	if (pin->fd >= 0)
		return safe_reopen(pin->fd);
	snprintf(path, sizeof(path), "/proc/self/map_files/%lx-%lx", start, start + (size_t)getpagesize());
	return wary_open(pin->risk, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

struct pin pin_create(int fd)
{
	struct pin pin = { mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0), -1, wary_risk_of(fd) };

	if (pin.mapping != MAP_FAILED) {
		AUTO_CLOSE int again = pin_open(&pin);

		if (again >= 0 || errno == EMFILE)
			return pin;
		munmap(pin.mapping, 1);
	}
	return (struct pin){ NULL, fcntl(fd, F_DUPFD_CLOEXEC, 0), pin.risk };
}

void pin_release(const struct pin *pin)
{
	if (pin->mapping)
		munmap(pin->mapping, 1);
	fd_close_at(&pin->fd);
}
