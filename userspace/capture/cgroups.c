#include "capture/cgroups.h"

#include "base/text.h"
#include "process/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum { KERNFS_HANDLE = 0xfe, MOST_PATHS = 4096 };

/* It is not at /sys/fs/cgroup where version 1 is mounted too. */
char *cgroup_mount_point(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *found = NULL;
	struct mntent entry;
	char buffer[2 * PATH_MAX];

	if (!mounts)
		return NULL;
	while (!found && getmntent_r(mounts, &entry, buffer, sizeof(buffer))) {
		if (strcmp(entry.mnt_type, "cgroup2") == 0)
			found = mem_string(entry.mnt_dir);
	}
	endmntent(mounts);
	return found;
}

static int open_cgroup_folder(const char *path)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs status;

	if (folder < 0 || (fstatfs(folder, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC))
		return folder;
	close(folder);
	return -1;
}

struct error *cgroup_open(const char *path, int *folder, uint64_t *id)
{
	AUTO_FREE char *mount_point = cgroup_mount_point();
	struct stat status;

	*folder = open_cgroup_folder(path);
	if (*folder < 0 && !mount_point)
		return error_new("cannot record the cgroup %s: cgroup v2 is not mounted; use -p instead", path);
	if (*folder < 0) {
		AUTO_FREE char *within = mem_printf("%s/%s", mount_point, path);

		*folder = open_cgroup_folder(within);
	}
	if (*folder < 0 || fstat(*folder, &status) != 0)
		return error_new(
			"cannot record the cgroup %s: there is no such cgroup v2; name a folder under %s, or the "
			"path after '0::' in /proc/PID/cgroup",
			path, mount_point);
	*id = status.st_ino;
	return NULL;
}

bool cgroup_is_populated(int folder)
{
	char text[256];

	if (procfs_read(text, sizeof(text), "/proc/self/fd/%d/cgroup.events", folder))
		return strstr(text, "populated 1") != NULL;
	/* The root has no such file, and a removed cgroup has none at all. */
	return faccessat(folder, "cgroup.procs", F_OK, 0) == 0;
}

static void forget_paths(struct cgroup_names *names)
{
	for (size_t i = 0; i < names->paths.len; i++)
		mem_free_at(table_value(&names->paths, i));
	table_deinit(&names->paths);
}

void cgroup_names_deinit(struct cgroup_names *names)
{
	if (!names->is_set_up)
		return;
	forget_paths(names);
	fd_close_at(&names->mount);
	free(names->mount_point);
	pod_names_deinit(&names->pods);
}

/* This works after the process has gone, but needs CAP_DAC_READ_SEARCH. */
static char *path_by_handle(const struct cgroup_names *names, uint64_t id)
{
	AUTO_FREE struct file_handle *handle = mem_alloc(sizeof(*handle) + sizeof(id));
	char link[40];
	char path[PATH_MAX] = "";

	handle->handle_bytes = sizeof(id);
	handle->handle_type = KERNFS_HANDLE;
	memcpy(handle->f_handle, &id, sizeof(id));
	AUTO_CLOSE int fd = names->mount < 0 ? -1 : open_by_handle_at(names->mount, handle, O_PATH | O_CLOEXEC);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (fd < 0 || readlink(link, path, sizeof(path) - 1) < 0 || !text_starts_with(path, names->mount_point))
		return NULL;
	const char *within = path + strlen(names->mount_point);
	return mem_string(*within ? within : "/");
}

static char *path_by_process(const struct cgroup_names *names, uint64_t id, uint32_t pid)
{
	char text[8192] = "\n";
	const char *line =
		procfs_read(text + 1, sizeof(text) - 1, "/proc/%u/cgroup", pid) ? strstr(text, "\n0::") : NULL;
	struct stat status;

	if (!line)
		return NULL;
	line += strlen("\n0::");
	AUTO_FREE char *path = mem_copy(line, strcspn(line, "\n"));
	/* It may have moved since the sample. */
	if (names->mount >= 0 && fstatat(names->mount, path + 1, &status, AT_EMPTY_PATH) == 0 && status.st_ino != id)
		return NULL;
	return TAKE(path);
}

static const char *path_of(struct cgroup_names *names, uint64_t id, uint32_t pid)
{
	if (!names->is_set_up) {
		*names = (struct cgroup_names){ true, -1, cgroup_mount_point(), TABLE(uint64_t, char *) };
		names->mount = names->mount_point ? open_cgroup_folder(names->mount_point) : -1;
	}
	if (names->paths.len == MOST_PATHS)
		forget_paths(names);
	char **path = table_put(&names->paths, &id, NULL);
	if (!*path)
		*path = path_by_handle(names, id);
	if (!*path)
		*path = path_by_process(names, id, pid);
	return *path ? *path : "";
}

/* Docker, containerd, CRI-O and Podman all put the ID in the name: "docker-ID.scope", or "ID" alone. */
const char *cgroup_container_id(const char *name)
{
	for (const char *at = name; *at;) {
		size_t digits = strspn(at, "0123456789abcdef");

		if (digits == CONTAINER_ID_SIZE)
			return at;
		at += digits ? digits : 1;
	}
	return NULL;
}

void cgroup_names_label(struct cgroup_names *names, uint64_t id, struct profile *profile, struct thread *thread)
{
	AUTO_FREE char *path = mem_string(path_of(names, id, thread->pid));
	char *rest = path;

	thread->cgroup = profile_add_string(profile, path);
	for (const char *name; (name = strsep(&rest, "/"));) {
		const char *container = cgroup_container_id(name);

		if (container)
			thread->container = interner_add(&profile->strings, container, CONTAINER_ID_SIZE);
		if (text_ends_with(name, ".service") || text_ends_with(name, ".scope"))
			thread->unit = profile_add_string(profile, name);
	}
	pod_names_label(&names->pods, profile, thread);
}
