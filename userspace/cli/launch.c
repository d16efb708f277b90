#include "cli/launch.h"

#include "base/memory.h"
#include "elf/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

static char *find_program(const char *name)
{
	const char *search = getenv("PATH");

	if (strchr(name, '/'))
		return access(name, F_OK) == 0 ? mem_string(name) : NULL;
	AUTO_FREE char *folders = mem_string(search ? search : "/usr/local/bin:/usr/bin:/bin");
	char *rest = folders;
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = mem_printf("%s/%s", *folder ? folder : ".", name);
		struct stat status;

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
			return TAKE(path);
	}
	return NULL;
}

static struct error *not_found(const char *name)
{
	struct stat status;

	if (*name && !name[strspn(name, "0123456789")])
		return error_new("cannot run %s: no such program; for a process that is running, write -p %s", name,
				 name);
	if (stat(name, &status) == 0 && S_ISREG(status.st_mode))
		return error_new("cannot run %s: no such program on PATH; for the one in this folder, write ./%s", name,
				 name);
	return error_new("cannot run %s: no such program; check its name and PATH, which sudo resets", name);
}

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);
	char *end;
	unsigned long uid = strtoul(name, &end, 10);

	return user || *end || !*name || uid > UINT_MAX ? user : getpwuid((uid_t)uid);
}

static bool become(const char *name)
{
	const struct passwd *user = name ? find_user(name) : NULL;

	if (!user)
		return !name;
	if (setenv("HOME", user->pw_dir, 1) != 0 || setenv("USER", user->pw_name, 1) != 0 ||
	    setenv("LOGNAME", user->pw_name, 1) != 0)
		return false;
	uid_t uid = user->pw_uid;
	gid_t gid = user->pw_gid;
	return initgroups(user->pw_name, gid) == 0 && setgid(gid) == 0 && setuid(uid) == 0;
}

static _Noreturn void run_child(const char *path, const struct launch_options *options, int channel)
{
	char go;
	bool is_ready =
		become(options->user) && (!options->stdout_to_stderr || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);
	int code = errno;

	if (read(channel, &go, 1) != 1)
		_exit(EXIT_CANNOT_RUN);
	if (is_ready) {
		execvp(path, (char *const *)options->argv);
		code = errno;
	}
	send(channel, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(EXIT_CANNOT_RUN);
}

struct error *launch_prepare(struct launch *launch, const struct launch_options *options)
{
	int ends[2];

	*launch = (struct launch){ .channel = -1, .path = find_program(options->argv[0]) };
	if (!launch->path) {
		launch->status = EXIT_NOT_FOUND;
		return not_found(options->argv[0]);
	}
	if (options->user && !find_user(options->user))
		return error_new("cannot run the command as %s: there is no such user; see 'getent passwd'",
				 options->user);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(errno, "cannot run %s", launch->path);
	AUTO_CLOSE int childs_end = ends[1];
	launch->channel = ends[0];
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(errno, "cannot run %s", launch->path);
	if (pid == 0) {
		close(launch->channel);
		run_child(launch->path, options, childs_end);
	}
	launch->pid = pid;
	/* If our parent left it ignored, the kernel would discard the command's exit status. */
	signal(SIGCHLD, SIG_DFL);
	return NULL;
}

static bool read_loader_path(const char *program, char *loader, size_t size)
{
	AUTO_CLOSE int fd = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	AUTO(elf_file) elf = elf_file_borrow(fd);
	const Elf64_Phdr *segment = elf ? elf_file_segment(elf, PT_INTERP) : NULL;

	return segment && segment->p_filesz < size && elf_file_read(elf, segment->p_offset, loader, segment->p_filesz);
}

/* The loader is about to run as this user anyway. With --list it prints "NAME => PATH (ADDRESS)" and runs nothing. */
void launch_list_libraries(const struct launch *launch, const struct launch_options *options, struct string_vec *paths)
{
	char loader[PATH_MAX] = "";
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	int ends[2];

	if (!read_loader_path(launch->path, loader, sizeof(loader)) || pipe2(ends, O_CLOEXEC) != 0)
		return;
	pid_t pid = fork();
	if (pid == 0) {
		AUTO_FREE char *program = realpath(launch->path, NULL);

		if (dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0 && become(options->user))
			execl(loader, loader, "--list", program, NULL);
		_exit(EXIT_CANNOT_RUN);
	}
	close(ends[1]);
	FILE *listing = mem_check(fdopen(ends[0], "r"));
	while (getline(&line, &capacity, listing) > 0) {
		const char *arrow = strstr(line, "=> ");
		const char *start = arrow ? arrow + 3 : line + strspn(line, "\t ");
		const char *end = strrchr(start, '(');

		if (end && end > start && memchr(start, '/', (size_t)(end - start)))
			vec_push(paths, mem_copy(start, (size_t)(end - 1 - start)));
	}
	fclose(listing);
	if (pid > 0)
		waitpid(pid, NULL, 0);
}

struct error *launch_release(struct launch *launch)
{
	int code = 0;

	send(launch->channel, "", 1, MSG_NOSIGNAL);
	ssize_t got = read(launch->channel, &code, sizeof(code));
	close(launch->channel);
	launch->channel = -1;
	if (got != sizeof(code))
		return NULL;
	launch_reap(launch, true);
	launch->status = code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	return error_errno(code, "cannot run %s", launch->path);
}

bool launch_reap(struct launch *launch, bool wait)
{
	int status;

	if (!launch->pid)
		return true;
	pid_t reaped = TEMP_FAILURE_RETRY(waitpid(launch->pid, &status, wait ? 0 : WNOHANG));
	if (reaped == 0)
		return false;
	if (reaped > 0)
		launch->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	launch->pid = 0;
	return true;
}

void launch_deinit(struct launch *launch)
{
	if (launch->path && launch->channel >= 0) {
		close(launch->channel);
		launch_reap(launch, true);
	}
	free(TAKE(launch->path));
}
