/* Finding where a path leads, for writing there as root, without following a link that another user planted. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/stat.h>

/* The last name of a path and the folder that holds it, after every link. Descriptors are O_PATH. */
struct file_place {
	int folder;
	char *name;
	int file; /* -1 if nothing has that name yet */
	struct stat status; /* of `file` */
	bool is_descriptor; /* reached through /proc/PID/fd, as /dev/stdout is, so it cannot be replaced */
};

#define PLACE_NONE ((struct file_place){ .folder = -1, .file = -1 })

/* `place` starts as PLACE_NONE, and needs place_deinit() after a failure too. An error gives only the cause. */
MUST_USE struct error *place_find(const char *path, struct file_place *place);
void place_deinit(struct file_place *place);

/* True for root, the effective user, and the user who called sudo. */
bool place_trusts(uid_t owner);
/* True if we are root through sudo. */
bool place_sudo_caller(uid_t *user, gid_t *group);
