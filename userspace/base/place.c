#include "base/place.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

enum { MAX_LINKS = 40 };

static bool id_from_environment(const char *name, unsigned *id)
{
	const char *text = getenv(name);
	char *end;

	if (!text || !*text)
		return false;
	unsigned long value = strtoul(text, &end, 10);
	*id = (unsigned)value;
	return !*end && value < UINT_MAX;
}

bool place_sudo_caller(uid_t *user, gid_t *group)
{
	return geteuid() == 0 && id_from_environment("SUDO_UID", user) && id_from_environment("SUDO_GID", group);
}

bool place_trusts(uid_t owner)
{
	uid_t caller;
	gid_t group;

	return owner == 0 || owner == geteuid() || (place_sudo_caller(&caller, &group) && owner == caller);
}

static void replace_descriptor(int *descriptor, int with)
{
	fd_close_at(descriptor);
	*descriptor = with;
}

void place_deinit(struct file_place *place)
{
	fd_close_at(&place->folder);
	fd_close_at(&place->file);
	free(place->name);
	*place = PLACE_NONE;
}

static struct error *start_at(struct file_place *place, const char *folder)
{
	replace_descriptor(&place->folder, open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC));
	return place->folder < 0 ? error_errno(errno, "cannot open the folder %s", folder) : NULL;
}

/* A name that does not exist is no error: it leaves `file` at -1. */
static struct error *look_up(struct file_place *place, int flags)
{
	int file = openat(place->folder, place->name, O_PATH | O_CLOEXEC | flags);

	if ((file < 0 && errno != ENOENT) || (file >= 0 && fstat(file, &place->status) != 0)) {
		struct error *error = error_errno(errno, "cannot reach %s", place->name);

		fd_close_at(&file);
		return error;
	}
	replace_descriptor(&place->file, file);
	return NULL;
}

/* Puts the target of the link `place->file` in the place of the first `*at` bytes of `*path`. */
static struct error *follow_link(struct file_place *place, char **path, size_t *at)
{
	char target[PATH_MAX];
	struct statfs system;

	if (!place_trusts(place->status.st_uid))
		return error_new("%s is a link that another user (ID %u) made: name its target, or choose another path",
				 place->name, place->status.st_uid);
	/* The text of a link in /proc, such as "pipe:[7]", is no path. */
	if (fstatfs(place->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
		place->is_descriptor = true;
		return look_up(place, 0);
	}
	ssize_t size = readlinkat(place->file, "", target, sizeof(target));
	if (size <= 0)
		return error_errno(errno, "cannot read the link %s", place->name);
	char *joined = mem_printf("%.*s%s", (int)size, target, *path + *at);
	free(*path);
	*path = joined;
	*at = 0;
	return NULL;
}

struct error *place_find(const char *path, struct file_place *place)
{
	AUTO_FREE char *rest = mem_string(path);
	size_t at = 0;

	TRY(start_at(place, *path == '/' ? "/" : "."));
	for (int links = 0;;) {
		if (at == 0 && *rest == '/')
			TRY(start_at(place, "/"));
		at += strspn(rest + at, "/");
		size_t size = strcspn(rest + at, "/");
		free(place->name);
		place->name = size ? mem_copy(rest + at, size) : mem_string(".");
		place->is_descriptor = false;
		at += size;
		TRY(look_up(place, O_NOFOLLOW));
		if (place->file >= 0 && S_ISLNK(place->status.st_mode)) {
			if (++links > MAX_LINKS)
				return error_new("its links form a loop: choose another path");
			TRY(follow_link(place, &rest, &at));
			if (!place->is_descriptor)
				continue;
		}
		if (!rest[at])
			return NULL;
		if (place->file < 0)
			return error_new("the folder %.*s does not exist: create it first", (int)at, rest);
		if (!S_ISDIR(place->status.st_mode))
			return error_new("%.*s is not a folder: choose another path", (int)at, rest);
		replace_descriptor(&place->folder, place->file);
		place->file = -1;
	}
}
