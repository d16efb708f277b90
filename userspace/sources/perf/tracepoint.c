#include "sources/perf/tracepoint.h"

#include "process/procfs.h"
#include "profile/names.h"
#include "sources/perf/event_kinds.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

/* Where it is not mounted, as in most containers, this makes a mount that is in no folder and ends with its descriptor.
 */
static int open_tracefs(void)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

	for (size_t i = 0; i < ARRAY_LEN(places); i++) {
		AUTO_CLOSE int folder = open(places[i], O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (folder >= 0 && faccessat(folder, "events", R_OK, AT_EACCESS) == 0)
			return fcntl(folder, F_DUPFD_CLOEXEC, 0);
	}
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static struct error *refuse_unknown(int tracefs, const char *name)
{
	AUTO_FREE char *path = mem_printf("/proc/self/fd/%d/available_events", tracefs);
	AUTO_VEC struct string_vec names = { 0 };
	AUTO_FREE char *text = NULL;
	FILE *list = fopen(path, "re");
	size_t size = 0;

	for (char *rest = list && getdelim(&text, &size, '\0', list) > 0 ? text : NULL; rest && *rest;)
		vec_push(&names, strsep(&rest, "\n"));
	if (list)
		fclose(list);
	AUTO_FREE char *near = names_suggest(&names, name) ?: names_suggest(&names, strchr(name, ':') + 1);
	return error_new("this kernel has no tracepoint %s; %s", name,
			 near ? near : "/sys/kernel/tracing/available_events lists them");
}

struct error *tracepoint_describe(const char *name, struct perf_event_attr *attr)
{
	AUTO_CLOSE int tracefs = open_tracefs();
	const char *colon = strchr(name, ':');
	char id[32];

	if (tracefs < 0)
		return error_errno(
			errno, "cannot look up the tracepoint %s (run as root, with tracefs at /sys/kernel/tracing)",
			name);
	if (strchr(name, '/') || !procfs_read(id, sizeof(id), "/proc/self/fd/%d/events/%.*s/%s/id", tracefs,
					      (int)(colon - name), name, colon + 1))
		return refuse_unknown(tracefs, name);
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = strtoull(id, NULL, 10);
	return NULL;
}

/* The program belongs to the tracepoint, not to the event, which can therefore stay off. */
struct error *tracepoint_attach(const char *name, const struct perf_event_attr *attr, int program, int *fd)
{
	struct perf_event_attr off = { .size = sizeof(off), .type = attr->type, .config = attr->config, .disabled = 1 };

	*fd = event_open(&off, 0, -1);
	if (*fd < 0)
		return event_explain(name, &off, errno);
	if (ioctl(*fd, PERF_EVENT_IOC_SET_BPF, program) == 0)
		return NULL;
	if (errno == EINVAL)
		return error_new("cannot sample %s: it is a kprobe, a uprobe or one of ftrace's own events; name a "
				 "tracepoint that is built into the kernel",
				 name);
	return error_errno(errno, "cannot attach the sampler to %s", name);
}
