#include "sources/bpf/probes/uprobe.h"

#include "process/procfs.h"
#include "sources/perf/event_kinds.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>

/* The link_create part of union bpf_attr for a batch, from Linux 6.6. */
struct batch_request {
	uint32_t program, target, attach_type, flags;
	uint64_t path, offsets, reference_counters, cookies;
	uint32_t count, batch_flags, pid, unused;
};

static int link_batch(int program, const char *path, const uint64_t *offsets, const uint64_t *cookies, size_t count,
		      uint32_t pid)
{
	struct batch_request request = {
		.program = (uint32_t)program,
		.attach_type = UPROBE_BATCH_ATTACH_TYPE,
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)offsets,
		.cookies = (uintptr_t)cookies,
		.count = (uint32_t)count,
		.pid = pid,
	};

	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

/* A kernel with batches gets as far as finding that "/" is no file. Before Linux 6.10 a batch for one PID missed its
 * other threads; the same change made a negative PID invalid. */
bool uprobe_has_batches(void)
{
	const struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options,
		    .expected_attach_type = (enum bpf_attach_type)UPROBE_BATCH_ATTACH_TYPE);
	AUTO_CLOSE int program =
		bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual MIT/GPL", nothing, ARRAY_LEN(nothing), &options);
	const uint64_t offset = 0;

	return program >= 0 && link_batch(program, "/", &offset, NULL, 1, 0) < 0 && errno == EBADF &&
	       link_batch(program, "/", &offset, NULL, 1, UINT32_MAX) < 0 && errno == EINVAL;
}

static int link_event(const struct uprobe_target *target, const char *path, uint64_t offset, uint64_t cookie)
{
	char type[16];

	if (!procfs_read(type, sizeof(type), "/sys/bus/event_source/devices/uprobe/type")) {
		errno = ENOSYS;
		return -1;
	}
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = (uint32_t)strtoul(type, NULL, 10),
		.uprobe_path = (uintptr_t)path,
		.probe_offset = offset,
	};
	/* The program runs on every CPU, whichever one the event names. */
	AUTO_CLOSE int event = target->pid ? event_open(&attr, (int)target->pid, -1) : event_open(&attr, -1, 0);
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	return event < 0 ? -1 : bpf_link_create(target->program, event, BPF_PERF_EVENT, &options);
}

int uprobe_attach(const struct uprobe_target *target, const uint64_t *offsets, const uint64_t *cookies, size_t count,
		  struct u32_vec *links)
{
	char path[40];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", target->file);
	int link = target->in_batches ? link_batch(target->program, path, offsets, cookies, count, target->pid)
				      : link_event(target, path, *offsets, *cookies);
	if (link < 0)
		return errno;
	vec_push(links, (uint32_t)link);
	return 0;
}
