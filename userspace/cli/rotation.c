#include "cli/rotation.h"

#include "base/memory.h"
#include "base/place.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* A name that merely fits the pattern could be anyone's file. */
#define MARK "user.flametap.pattern"

struct old_file {
	char *path;
	struct timespec modified;
};

static int compare_age(const void *left, const void *right)
{
	const struct old_file *a = left;
	const struct old_file *b = right;

	if (a->modified.tv_sec != b->modified.tv_sec)
		return COMPARE(a->modified.tv_sec, b->modified.tv_sec);
	return COMPARE(a->modified.tv_nsec, b->modified.tv_nsec);
}

static char *glob_of(const char *pattern)
{
	struct byte_vec out = { 0 };

	for (const char *at = pattern; *at; at++) {
		if (*at == '%' && at[1]) {
			at += strspn(at + 1, "_-0^#EO123456789");
			at += at[1] != '\0';
			vec_push(&out, '*');
			continue;
		}
		if (strchr("*?[\\", *at))
			vec_push(&out, '\\');
		if (*at == '.' && at > pattern && !strchr(at, '/'))
			vec_push(&out, '*');
		vec_push(&out, *at);
	}
	vec_push(&out, '\0');
	return out.items;
}

static bool was_made_by(const char *path, const char *pattern, struct stat *status)
{
	char mark[PATH_MAX] = "";

	return lstat(path, status) == 0 && S_ISREG(status->st_mode) &&
	       lgetxattr(path, MARK, mark, sizeof(mark) - 1) > 0 && strcmp(mark, pattern) == 0;
}

static void find_earlier_files(struct rotation *rotation)
{
	AUTO_FREE char *wildcard = glob_of(rotation->pattern);
	AUTO_VEC struct VEC(struct old_file) files = { 0 };
	struct stat status;
	glob_t found;

	if (glob(wildcard, 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (was_made_by(found.gl_pathv[i], rotation->pattern, &status))
			vec_push(&files, { mem_string(found.gl_pathv[i]), status.st_mtim });
	}
	globfree(&found);
	vec_sort(&files, compare_age);
	vec_each (file, &files)
		vec_push(&rotation->made, file->path);
}

void rotation_init(struct rotation *rotation, const char *pattern, uint64_t keep)
{
	*rotation = (struct rotation){ pattern, keep };
	if (keep)
		find_earlier_files(rotation);
}

void rotation_deinit(struct rotation *rotation)
{
	vec_each (path, &rotation->made)
		free(*path);
	vec_free(&rotation->made);
	free(rotation->last_name);
}

char *rotation_format(const char *pattern, time_t time)
{
	char name[PATH_MAX];
	struct tm local;

	return mem_string(strftime(name, sizeof(name), pattern, localtime_r(&time, &local)) ? name : pattern);
}

/* True in the hour that comes twice when daylight saving ends, the second time. */
static bool is_repeated_hour(time_t time)
{
	enum { HOUR = 3600 };
	time_t before = time - HOUR;
	struct tm now;
	struct tm then;

	localtime_r(&time, &now);
	localtime_r(&before, &then);
	return then.tm_gmtoff - now.tm_gmtoff == HOUR;
}

char *rotation_next(struct rotation *rotation, time_t time)
{
	char *name = rotation_format(rotation->pattern, time);
	bool repeats = rotation->last_name && strcmp(name, rotation->last_name) == 0;
	const char *base = basename(name);
	const char *extension = base + strcspn(base, ".");

	rotation->repeats = repeats ? rotation->repeats + 1 : 0;
	free(rotation->last_name);
	rotation->last_name = name;
	AUTO_FREE char *number = repeats ? mem_printf("_%u", rotation->repeats + 1) : mem_string("");
	return mem_printf("%.*s%s%s%s", (int)(extension - name), name, is_repeated_hour(time) ? "_again" : "", number,
			  extension);
}

static void forget(struct rotation *rotation, size_t index)
{
	char **items = rotation->made.items;

	free(items[index]);
	memmove(items + index, items + index + 1, (--rotation->made.len - index) * sizeof(*items));
}

/* Another user may have put a link in the place of one of its folders since the file was written or found. */
static struct error *remove_file(const char *path)
{
	CLEANUP(place_deinit) struct file_place folder = PLACE_NONE;
	const char *name = basename(path);
	AUTO_FREE char *folder_path = mem_copy(path, (size_t)(name - path));
	struct stat status;

	if (lstat(path, &status) != 0 && errno == ENOENT)
		return NULL;
	struct error *cause = place_find(folder_path, &folder);
	if (cause)
		return error_wrap(cause, "cannot remove %s", path);
	return unlinkat(folder.file, name, 0) == 0 ? NULL : error_errno(errno, "cannot remove %s", path);
}

void rotation_add(struct rotation *rotation, const char *path)
{
	/* Where the file system has no such marks, only this run's files are ever removed. */
	lsetxattr(path, MARK, rotation->pattern, strlen(rotation->pattern), 0);
	if (!rotation->keep)
		return;
	for (size_t i = rotation->made.len; i-- > 0;) {
		if (strcmp(rotation->made.items[i], path) == 0)
			forget(rotation, i);
	}
	vec_push(&rotation->made, mem_string(path));
	for (; rotation->made.len > rotation->keep; forget(rotation, 0))
		error_report(remove_file(rotation->made.items[0]));
}
