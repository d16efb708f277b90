/* Kubernetes's names for a cgroup, from the names of the kubelet's log files. No API server is asked. */
#pragma once

#include "base/table.h"
#include "profile/profile.h"

/* A zeroed one is ready. */
struct pod_names {
	struct interner strings;
	struct table by_id; /* the string of a container's ID, or of a pod's -> struct pod */
	uint64_t listed_at;
};

void pod_names_deinit(struct pod_names *names);
/* Sets the thread's pod, if its cgroup, which is set, is a pod's. */
void pod_names_label(struct pod_names *names, struct profile *profile, struct thread *thread);
