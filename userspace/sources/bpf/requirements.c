#include "sources/bpf/requirements.h"

#include "base/memory.h"
#include "base/safe_open.h"
#include "process/procfs.h"
#include "sources/bpf/kernel_features.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

/* PROC_USER_INIT_INO, the same in every kernel. */
#define INITIAL_USER_NAMESPACE 0xEFFFFFFDU

static bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(capability)].effective & (1U << capability % 32));
}

long requirements_kernel_setting(const char *name)
{
	char text[32];

	return procfs_read(text, sizeof(text), "/proc/sys/kernel/%s", name) ? strtol(text, NULL, 10) : 0;
}

struct error *requirements_privileges(void)
{
	bool bpf = has_capability(CAP_BPF), perfmon = has_capability(CAP_PERFMON);
	struct stat namespace;

	if (stat("/proc/self/ns/user", &namespace) == 0 && namespace.st_ino != INITIAL_USER_NAMESPACE)
		return error_new("root in a user namespace, such as a rootless container, may not load BPF: "
				 "run flametap on the host, with --cgroup for a container");
	if ((bpf && perfmon) || has_capability(CAP_SYS_ADMIN))
		return NULL;
	return error_new("this process lacks %s: %s",
			 bpf	   ? "CAP_PERFMON"
			 : perfmon ? "CAP_BPF"
				   : "CAP_BPF and CAP_PERFMON",
			 geteuid() == 0 ? "add to the capabilities of its container or service"
					: "run it as root, with sudo");
}

/* NSpid lists our PID in each namespace from that of /proc down to our own, so there must be only one. */
static struct error *probe_proc(void)
{
	char status[8192];

	if (access("/proc/version", F_OK) != 0 && access("/proc/self", F_OK) != 0)
		return error_new("/proc is not mounted: mount -t proc proc /proc");
	if (procfs_read(status, sizeof(status), "/proc/self/status")) {
		const char *line = strstr(status, "\nNSpid:\t");

		if (!line || line[8 + strcspn(line + 8, "\t\n")] != '\t')
			return NULL;
	}
	return error_new("/proc belongs to another PID namespace, so its PIDs are not ours: "
			 "run flametap under 'unshare --mount-proc', or give nsenter --mount too");
}

/* BPF and perf stamp their records with the machine's own clock. */
static struct error *probe_clock(void)
{
	char offsets[256];
	char *rest;

	if (!procfs_read(offsets, sizeof(offsets), "/proc/self/timens_offsets") ||
	    !(rest = strstr(offsets, "monotonic")))
		return NULL;
	if (strtoll(rest + strlen("monotonic"), &rest, 10) == 0 && strtoll(rest, NULL, 10) == 0)
		return NULL;
	return error_new("this time namespace shifts the monotonic clock, so samples cannot be put in order: "
			 "run flametap outside it, where it can still record the processes inside");
}

static struct error *probe_lockdown(void)
{
	char modes[128];

	if (procfs_read(modes, sizeof(modes), "/sys/kernel/security/lockdown") && strstr(modes, "[confidentiality]"))
		return error_new("kernel lockdown is set to 'confidentiality', which keeps BPF from reading stacks: "
				 "boot with lockdown=integrity");
	return NULL;
}

static struct error *refused(const char *call, const char *config, int code)
{
	if (code == ENOSYS)
		return error_new("the %s system call is missing: use a kernel built with %s, outside any sandbox that "
				 "hides it",
				 call, config);
	if (code == EPERM || code == EACCES)
		return error_new("the %s system call is refused in spite of our capabilities: allow it in the seccomp, "
				 "SELinux or AppArmor policy of this container or service",
				 call);
	return error_errno(code, "the %s system call fails", call);
}

/* libbpf first raises the limit on locked memory, which Linux 5.10 counts for all of a user's maps together. */
static struct error *probe_bpf(void)
{
	AUTO_CLOSE int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(uint32_t), sizeof(uint32_t), 1, NULL);

	return fd < 0 ? refused("bpf", "CONFIG_BPF_SYSCALL", errno) : NULL;
}

/* Returns 0 or an errno value. The event is never enabled. */
static int try_event(uint32_t type, uint64_t config)
{
	struct perf_event_attr event = {
		.size = sizeof(event), .type = type, .config = config, .sample_period = 1000000, .disabled = 1
	};
	AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &event, -1, sched_getcpu(), -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? errno : 0;
}

static struct error *probe_perf_events(void)
{
	int code = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	/* Levels above 2 come from a patch in Debian's and Ubuntu's kernels. */
	if (code == EACCES && !has_capability(CAP_SYS_ADMIN) && requirements_kernel_setting("perf_event_paranoid") > 2)
		return error_new("kernel.perf_event_paranoid is %ld, at which this kernel ignores CAP_PERFMON: "
				 "add CAP_SYS_ADMIN, or run 'sysctl kernel.perf_event_paranoid=2'",
				 requirements_kernel_setting("perf_event_paranoid"));
	return code ? refused("perf_event_open", "CONFIG_PERF_EVENTS", code) : NULL;
}

static struct error *probe_other_users(void)
{
	if (has_capability(CAP_SYS_PTRACE) && (has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE)))
		return NULL;
	return error_new("other users' processes are sampled, but their code may have no names and broken stacks: "
			 "add CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
}

struct error *requirements_safe_opening(void)
{
	AUTO_CLOSE int fd = safe_locate(-1, "/");

	if (fd >= 0 || (errno != ENOSYS && errno != EPERM))
		return NULL;
	return error_new(
		"the openat2 system call is refused, so no debug file or JIT's map can be read: allow it in the "
		"seccomp policy; for a service, turn DynamicUser and RestrictSUIDSGID off");
}

static struct error *probe_map_files(void)
{
	if (has_capability(CAP_CHECKPOINT_RESTORE) || has_capability(CAP_SYS_ADMIN))
		return NULL;
	return error_new(
		"a library that was deleted or replaced while in use has no names: add CAP_CHECKPOINT_RESTORE");
}

/* The file starts with per-CPU offsets, some of which really are zero. */
static struct error *probe_kernel_names(void)
{
	char symbols[4096];

	if (!procfs_read(symbols, sizeof(symbols), "/proc/kallsyms"))
		return error_new(
			"/proc/kallsyms cannot be read, so kernel frames have no names: use a kernel built with "
			"CONFIG_KALLSYMS, and do not mask the file");
	for (const char *line = symbols; line; line = strchr(line + 1, '\n')) {
		if (strtoull(line, NULL, 16))
			return NULL;
	}
	return error_new("kernel addresses are hidden, so kernel frames have no names: %s",
			 requirements_kernel_setting("kptr_restrict") >= 2 ? "run 'sysctl kernel.kptr_restrict=1'"
									   : "add CAP_SYSLOG");
}

static struct error *probe_cgroups(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char strings[4096];
	bool found = false;

	while (mounts && !found && getmntent_r(mounts, &mount, strings, sizeof(strings)))
		found = strcmp(mount.mnt_type, "cgroup2") == 0;
	if (mounts)
		endmntent(mounts);
	return found ? NULL
		     : error_new("it is not mounted, so --cgroup cannot work: mount -t cgroup2 none /sys/fs/cgroup");
}

/* A uprobe event with no path gets as far as the check of rights. From Linux 6.6, BPF attaches without such events. */
static struct error *probe_uprobes(void)
{
	struct utsname system = { 0 };
	char type[32];

	if (!procfs_read(type, sizeof(type), "/sys/bus/event_source/devices/uprobe/type"))
		return error_new("--count-calls, --allocs and --leaks cannot work: use a kernel built with "
				 "CONFIG_UPROBE_EVENTS");
	uname(&system);
	if (strverscmp(system.release, "6.6") < 0 && try_event(strtoul(type, NULL, 10), 0) == EACCES)
		return error_new("this kernel refuses --count-calls, --allocs and --leaks to CAP_PERFMON alone: add "
				 "CAP_SYS_ADMIN");
	return NULL;
}

static struct error *probe_counters(void)
{
	if (try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) == 0)
		return NULL;
	return error_new("there is no PMU, which only -e cycles and the like need: in a virtual machine, have the host "
			 "expose one");
}

const struct requirement requirements_essential[] = {
	{ "privileges", requirements_privileges, "enough to load BPF and sample every CPU" },
	{ "/proc", probe_proc, "shows this PID namespace" },
	{ "clock", probe_clock, "is the kernel's own" },
	{ "BTF and features", kernel_features_declared, "the kernel has all that a recording needs" },
	{ "lockdown", probe_lockdown, "does not keep BPF from reading stacks" },
	{ "bpf", probe_bpf, "the system call is allowed", .needs_privileges = true },
	{ "perf events", probe_perf_events, "cpu-clock can sample", .needs_privileges = true },
	{ 0 },
};

const struct requirement requirements_optional[] = {
	{ "other users", probe_other_users, "their processes' files can be read" },
	{ "deleted files", probe_map_files, "can be read while they are mapped" },
	{ "openat2", requirements_safe_opening, "debug files and JITs' maps can be opened safely" },
	{ "kernel names", probe_kernel_names, "/proc/kallsyms shows addresses" },
	{ "cgroup v2", probe_cgroups, "--cgroup works" },
	{ "uprobes", probe_uprobes, "--count-calls, --allocs and --leaks work", .needs_privileges = true },
	{ "hardware counters", probe_counters, "-e cycles works", .needs_privileges = true },
	{ 0 },
};

struct error *requirements_check(void)
{
	for (const struct requirement *requirement = requirements_essential; requirement->name; requirement++)
		TRY(error_wrap(requirement->probe(), "cannot record"));
	return NULL;
}

struct error *requirements_explain(int load_errno)
{
	int code = abs(load_errno);

	if (code == EMFILE || code == ENFILE)
		return error_new("cannot load the sampler: out of file descriptors: raise the limit with 'ulimit -n'");
	if (code == ENOMEM)
		return error_new("cannot load the sampler: the kernel has no memory for its maps: free some, or raise "
				 "this cgroup's limit");
	TRY(requirements_check());
	/* A policy that refuses every program would make each feature look missing. */
	if (code == EPERM)
		return error_wrap(refused("bpf", "CONFIG_BPF_SYSCALL", code), "cannot load the sampler");
	TRY(error_wrap(kernel_features_usable(), "cannot load the sampler"));
	return error_new("cannot load the sampler: %s, though the kernel has every feature that it needs: "
			 "please report this, with the output of 'flametap doctor'",
			 strerror(code));
}
