/* OpenTelemetry's semantic conventions for what a profile knows. Keys that start with "flametap." are ours. */
#pragma once

#include "profile/profile.h"

#include <stddef.h>

#define OTLP_HOST "host.name"
#define OTLP_KERNEL "os.version"
#define OTLP_SERVICE "service.name"
#define OTLP_BUILD_ID "process.executable.build_id.gnu"
#define OTLP_FRAME_TYPE "profile.frame.type"

struct otlp_label {
	const char *key;
	size_t offset; /* of a uint32_t in struct thread */
	bool is_number; /* and otherwise a string_id */
	bool is_of_sample; /* and otherwise of the resource, which is a process */
};

static const struct otlp_label otlp_labels[] = {
	{ "process.pid", offsetof(struct thread, pid), true },
	{ "process.executable.name", offsetof(struct thread, process) },
	{ "process.linux.cgroup", offsetof(struct thread, cgroup) },
	{ "container.id", offsetof(struct thread, container) },
	{ "k8s.namespace.name", offsetof(struct thread, pod_namespace) },
	{ "k8s.pod.name", offsetof(struct thread, pod) },
	{ "k8s.container.name", offsetof(struct thread, pod_container) },
	{ "flametap.systemd.unit", offsetof(struct thread, unit) },
	{ "thread.id", offsetof(struct thread, tid), true, true },
	{ "thread.name", offsetof(struct thread, name), false, true },
	{ "flametap.thread.title", offsetof(struct thread, label), false, true },
};

static inline uint32_t *otlp_label_field(const struct otlp_label *label, struct thread *thread)
{
	return (uint32_t *)((char *)thread + label->offset);
}

/* A type that is not here is taken for interpreted code. */
static const struct {
	const char *name;
	const char *module; /* of our own frames */
	enum frame_kind kind;
} otlp_frame_types[] = {
	{ "native", NULL, FRAME_NATIVE },
	{ "kernel", NULL, FRAME_KERNEL },
	{ "go", NULL, FRAME_NATIVE },
	{ "rust", NULL, FRAME_NATIVE },
	{ "cpython", "[python]", FRAME_INTERPRETED },
	{ "ruby", "[ruby]", FRAME_INTERPRETED },
	{ "php", "[php]", FRAME_INTERPRETED },
	{ "perl", "[perl]", FRAME_INTERPRETED },
	{ "lua", "[lua]", FRAME_INTERPRETED },
	{ "jvm", "[java]", FRAME_JIT },
	{ "v8js", "[javascript]", FRAME_JIT },
	{ "dotnet", NULL, FRAME_JIT },
	{ "jit", "[jit]", FRAME_JIT },
};
