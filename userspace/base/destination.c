#include "base/destination.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/place.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

struct destination {
	char *label;
	struct file_place place;
	int file;
	bool in_place;
	char temporary[32]; /* the name that the file has for now, or "" */
};

DEFINE_AUTO(destination)

struct descriptor_path {
	char text[32];
};

static struct descriptor_path descriptor_path(int descriptor)
{
	struct descriptor_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", descriptor);
	return path;
}

static const char *remedy(int code)
{
	switch (code) {
	case ENOSPC:
	case EDQUOT:
		return "free some space, or write to another disk";
	case EFBIG:
		return "raise the limit (ulimit -f), or add .gz to the name";
	case EPIPE:
		return "its reader ended early, so write to a file";
	default:
		return "choose another path";
	}
}

static struct error *failure(const struct destination *destination, int code)
{
	char buffer[128];
	struct error *error = error_new("cannot write %s: %s: %s", destination->label,
					strerror_r(code, buffer, sizeof(buffer)), remedy(code));

	error->code = code;
	return error;
}

static bool is_foreign_in_shared_folder(const struct file_place *place)
{
	struct stat folder;

	return !place->is_descriptor && !place_trusts(place->status.st_uid) && fstat(place->folder, &folder) == 0 &&
	       (folder.st_mode & S_ISVTX) && folder.st_uid != place->status.st_uid;
}

static struct error *locate(struct destination *destination, const char *path)
{
	const struct file_place *place = &destination->place;

	TRY(error_wrap(place_find(path, &destination->place), "cannot write %s", path));
	if (place->file < 0)
		return NULL;
	if (S_ISDIR(place->status.st_mode))
		return error_new("cannot write %s: it is a folder: name a file in it", path);
	destination->in_place = place->is_descriptor || !S_ISREG(place->status.st_mode);
	/* Another user's FIFO in /tmp would hold us up or read the profile, and only root may replace a file there. */
	if ((destination->in_place || geteuid() != 0) && is_foreign_in_shared_folder(place))
		return error_new("cannot write %s: it belongs to another user: choose another name", path);
	if (faccessat(place->folder, place->name, W_OK, AT_EACCESS) != 0)
		return failure(destination, errno);
	return NULL;
}

static void choose_temporary_name(struct destination *destination)
{
	snprintf(destination->temporary, sizeof(destination->temporary), ".flametap-%016llx",
		 (unsigned long long)hash_fold(clock_now() ^ (uint64_t)getpid() << 40, hash_secret()));
}

/* An unnamed file vanishes however we exit. Naming it later needs /proc, and not every file system has them. */
static int create_file(struct destination *destination, mode_t mode)
{
	int folder = destination->place.folder;

	if (access(descriptor_path(folder).text, F_OK) == 0) {
		int file = openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);

		if (file >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
			return file;
	}
	choose_temporary_name(destination);
	int file = openat(folder, destination->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	if (file < 0)
		destination->temporary[0] = '\0';
	return file;
}

static struct error *open_file(struct destination *destination, bool is_private)
{
	const struct file_place *place = &destination->place;
	bool keeps_mode = place->file >= 0 && place_trusts(place->status.st_uid);
	mode_t mode = is_private ? 0600 : 0666;

	if (destination->in_place)
		destination->file = open(descriptor_path(place->file).text, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	else
		destination->file = create_file(destination, keeps_mode ? mode & place->status.st_mode : mode);
	return destination->file < 0 ? failure(destination, errno) : NULL;
}

static struct destination *create(const char *label)
{
	struct destination *destination = mem_alloc(sizeof(*destination));

	*destination = (struct destination){ .label = mem_string(label), .place = PLACE_NONE, .file = -1 };
	return destination;
}

struct error *destination_check(const char *path)
{
	if (strcmp(path, "-") == 0)
		return NULL;
	AUTO(destination) destination = create(path);
	TRY(locate(destination, path));
	return destination->in_place ? NULL : open_file(destination, true);
}

bool destination_is_stream(const char *path)
{
	struct stat status;

	return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

struct error *destination_open(const char *path, bool is_private, struct destination **out)
{
	bool is_stdout = strcmp(path, "-") == 0;
	AUTO(destination) destination = create(is_stdout ? "to standard output" : path);

	if (is_stdout) {
		fflush(stdout);
		destination->in_place = true;
		destination->file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		if (destination->file < 0)
			return failure(destination, errno);
	} else {
		TRY(locate(destination, path));
		TRY(open_file(destination, is_private));
	}
	*out = TAKE(destination);
	return NULL;
}

/* Returns 0 or an errno value. */
static int write_all(int file, const char *bytes, size_t size)
{
	while (size) {
		ssize_t written = write(file, bytes, size);

		if (written >= 0) {
			bytes += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = file, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return errno;
		}
	}
	return 0;
}

/* The signals are blocked and not ignored, because a command that we start would inherit the ignoring. */
struct error *destination_write(struct destination *destination, const void *bytes, size_t size)
{
	sigset_t fatal;
	sigset_t before;

	sigemptyset(&fatal);
	sigaddset(&fatal, SIGPIPE);
	sigaddset(&fatal, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &fatal, &before);
	int code = write_all(destination->file, bytes, size);
	if (code)
		sigtimedwait(&fatal, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return code ? failure(destination, code) : NULL;
}

/* Returns 0, or -1 with errno. */
static int give_name(struct destination *destination)
{
	const struct file_place *place = &destination->place;
	int file = destination->file;
	uid_t user;
	gid_t group;

	/* Otherwise a crash of the machine could leave an empty file where the older one was. */
	if (place->file >= 0 && fdatasync(file) != 0 && errno != EINVAL)
		return -1;
	if (!destination->temporary[0]) {
		choose_temporary_name(destination);
		if (linkat(AT_FDCWD, descriptor_path(file).text, place->folder, destination->temporary,
			   AT_SYMLINK_FOLLOW) != 0) {
			destination->temporary[0] = '\0';
			return -1;
		}
	}
	if (place_sudo_caller(&user, &group) && fchown(file, user, group) != 0)
		notice("%s stays root's: its file system does not let the owner be changed", destination->label);
	destination->file = -1;
	if (close(file) != 0 || renameat(place->folder, destination->temporary, place->folder, place->name) != 0)
		return -1;
	destination->temporary[0] = '\0';
	return 0;
}

struct error *destination_commit(struct destination *destination)
{
	return destination->in_place || give_name(destination) == 0 ? NULL : failure(destination, errno);
}

void destination_destroy(struct destination *destination)
{
	if (!destination)
		return;
	if (destination->temporary[0])
		unlinkat(destination->place.folder, destination->temporary, 0);
	fd_close_at(&destination->file);
	place_deinit(&destination->place);
	free(destination->label);
	free(destination);
}
