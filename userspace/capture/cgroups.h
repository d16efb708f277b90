/* The cgroup v2 hierarchy: from a path to an ID for the filter, and from an ID to labels for the profile. */
#pragma once

#include "base/error.h"
#include "capture/pods.h"

#define CONTAINER_ID_SIZE 64

/* NULL if it is not mounted. The caller frees it. */
char *cgroup_mount_point(void);
/* Where a container's ID begins in the name of a cgroup, or NULL. */
const char *cgroup_container_id(const char *name);
/* Opens the cgroup that the user named, by its folder or by its path within the hierarchy. */
MUST_USE struct error *cgroup_open(const char *path, int *folder, uint64_t *id);
bool cgroup_is_populated(int folder);

/* Remembers the paths of IDs. A zeroed one is ready. */
struct cgroup_names {
	bool is_set_up;
	int mount;
	char *mount_point;
	struct table paths; /* ID -> char * */
	struct pod_names pods;
};

void cgroup_names_deinit(struct cgroup_names *names);
/* Sets the thread's cgroup, and the container, systemd unit and pod that its path shows. thread->pid must be set. */
void cgroup_names_label(struct cgroup_names *names, uint64_t id, struct profile *profile, struct thread *thread);
