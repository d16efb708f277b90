/* The labels of a pprof sample that tell its thread. */
#pragma once

#include "profile/profile.h"

#include <stddef.h>

struct pprof_label {
	const char *keys[4]; /* we write the first; other profilers write the others */
	size_t offset; /* of a uint32_t in struct thread */
	bool is_number; /* and otherwise a string_id */
};

static const struct pprof_label pprof_labels[] = {
	{ { "pid", "process_id" }, offsetof(struct thread, pid), true },
	{ { "tid", "thread_id", "thread id" }, offsetof(struct thread, tid), true },
	{ { "process", "process_name", "comm" }, offsetof(struct thread, process) },
	{ { "thread", "thread_name", "thread name" }, offsetof(struct thread, name) },
	{ { "thread_title" }, offsetof(struct thread, label) },
	{ { "cgroup" }, offsetof(struct thread, cgroup) },
	{ { "container_id" }, offsetof(struct thread, container) },
	{ { "systemd_unit" }, offsetof(struct thread, unit) },
	{ { "namespace" }, offsetof(struct thread, pod_namespace) },
	{ { "pod" }, offsetof(struct thread, pod) },
	{ { "container" }, offsetof(struct thread, pod_container) },
};

static inline uint32_t *pprof_label_field(const struct pprof_label *label, struct thread *thread)
{
	return (uint32_t *)((char *)thread + label->offset);
}
