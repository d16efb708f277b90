#include "capture/uprobe.h"

#include "capture/event_kinds.h"
#include "process/procfs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>

int uprobe_attach(int program, int file, uint64_t offset, uint64_t cookie, int pid)
{
	char type[16];
	char path[40];

	if (!procfs_read(type, sizeof(type), "/sys/bus/event_source/devices/uprobe/type")) {
		errno = ENOSYS;
		return -1;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = (uint32_t)strtoul(type, NULL, 10),
		.uprobe_path = (uintptr_t)path,
		.probe_offset = offset,
	};
	/* The program runs on every CPU, whichever one the event names. */
	AUTO_CLOSE int event = event_open(&attr, pid, pid < 0 ? 0 : -1);
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	int link = event < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, &options);
	return link < 0 ? -1 : link;
}
