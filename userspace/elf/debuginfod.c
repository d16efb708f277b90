#include "elf/debuginfod.h"

#include "base/clock.h"
#include "base/text.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pwd.h>
#include <stdio.h>

#define LIBRARY "libdebuginfod.so.1"
/* The library's own default for DEBUGINFOD_TIMEOUT, the time that a server may send nothing. It has none for
 * DEBUGINFOD_MAXTIME, the time for one file, but a recording must end. */
#define SILENCE_SECONDS 90
#define FILE_SECONDS 120
#define PROGRESS_INTERVAL (200 * NS_PER_MS)
#define LOG_INTERVAL (5 * NS_PER_S)

#define FUNCTION(name) __typeof__(debuginfod_##name) *name
#define LOAD(server, name) ((server)->name = (__typeof__((server)->name))dlsym((server)->library, "debuginfod_" #name))

struct download {
	char *label;
	uint64_t started_at, advanced_at, shown_at;
	long received, rounds;
	bool timed_out, has_open_line;
};

struct debug_server {
	void *library;
	FUNCTION(begin);
	FUNCTION(end);
	FUNCTION(find_debuginfo);
	FUNCTION(set_progressfn);
	FUNCTION(set_user_data);
	FUNCTION(get_user_data);
	debuginfod_client *client;
	const atomic_bool *hurry;
	uint64_t file_limit, silence_limit;
	bool has_given_up;
	struct download download;
};

/* As for the library, 0 is no limit. */
static uint64_t limit_from(const char *variable, long seconds)
{
	const char *text = getenv(variable);
	long chosen = text && text[0] ? strtol(text, NULL, 10) : seconds;

	return chosen > 0 && chosen < INT32_MAX ? (uint64_t)chosen * NS_PER_S : UINT64_MAX;
}

static void show_progress(struct download *download, long total, uint64_t now)
{
	bool on_terminal = isatty(STDERR_FILENO);

	if (now - download->shown_at < (on_terminal ? PROGRESS_INTERVAL : LOG_INTERVAL))
		return;
	download->shown_at = now;
	download->has_open_line = on_terminal;
	fprintf(stderr, "%sflametap: fetching the debug file of %s: %s%s%s%s", on_terminal ? "\r" : "", download->label,
		text_bytes((double)download->received).text, total > 0 ? " of " : "",
		total > 0 ? text_bytes((double)total).text : "", on_terminal ? "\033[K" : "\n");
}

/* The library calls this at least once a second, and gives up if it returns 1. */
static int on_progress(debuginfod_client *client, long received, long total)
{
	/* The way from the client to our state is a function of the library, whose address is in that state. */
	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD);
	FUNCTION(get_user_data) = (__typeof__(get_user_data))dlsym(library, "debuginfod_get_user_data");
	struct debug_server *server = get_user_data(client);
	struct download *download = &server->download;
	uint64_t now = clock_now();

	dlclose(library);
	/* Until a server answers, there is no total, and the other number counts the library's rounds of waiting. */
	download->rounds++;
	if ((total > 0 || received > download->rounds) && received != download->received) {
		download->received = received;
		download->advanced_at = now;
	}
	show_progress(download, total, now);
	download->timed_out =
		now - download->started_at > server->file_limit || now - download->advanced_at > server->silence_limit;
	return download->timed_out || (server->hurry && *server->hurry);
}

static bool names_others_folder(const char *variable)
{
	const char *folder = getenv(variable);
	struct stat status;

	return folder && (lstat(folder, &status) != 0 || status.st_uid != geteuid());
}

/* `sudo -E` keeps the caller's HOME, and the library writes and deletes in its cache without minding links. */
static void choose_cache(void)
{
	if (geteuid() != 0 || !(names_others_folder("HOME") || names_others_folder("XDG_CACHE_HOME")))
		return;
	const struct passwd *root = getpwuid(0);
	AUTO_FREE char *cache = mem_printf("%s/.debuginfod_client_cache", root ? root->pw_dir : "/root");
	setenv(DEBUGINFOD_CACHE_PATH_ENV_VAR, cache, false);
}

struct error *debug_server_connect(const atomic_bool *hurry, struct debug_server **result)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	if (!urls || !urls[0])
		return error_new(
			"cannot use debuginfod: DEBUGINFOD_URLS names no server; set it, and keep it under sudo "
			"with `sudo --preserve-env=DEBUGINFOD_URLS`");
	struct debug_server *server = mem_alloc(sizeof(*server));
	/* curl's libraries leave threads and exit handlers behind, so they must stay. */
	server->library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
	if (!server->library || !LOAD(server, begin) || !LOAD(server, end) || !LOAD(server, find_debuginfo) ||
	    !LOAD(server, set_progressfn) || !LOAD(server, set_user_data) || !LOAD(server, get_user_data)) {
		struct error *error = error_new("cannot use debuginfod: %s; install libdebuginfod1", dlerror());

		debug_server_destroy(server);
		return error;
	}
	choose_cache();
	server->client = mem_check(server->begin());
	server->set_user_data(server->client, server);
	server->set_progressfn(server->client, on_progress);
	server->hurry = hurry;
	server->file_limit = limit_from("DEBUGINFOD_MAXTIME", FILE_SECONDS);
	server->silence_limit = limit_from("DEBUGINFOD_TIMEOUT", SILENCE_SECONDS);
	*result = server;
	return NULL;
}

void debug_server_destroy(struct debug_server *server)
{
	if (!server)
		return;
	if (server->client)
		server->end(server->client);
	if (server->library)
		dlclose(server->library);
	free(server);
}

/* A server that is down or slow would cost as much again for every other file. */
static void report_failure(struct debug_server *server, int code)
{
	const struct download *download = &server->download;
	bool timed_out = download->timed_out || code == ETIME || code == ETIMEDOUT ||
			 clock_now() - download->advanced_at > server->silence_limit;

	if ((code == ENOENT && !timed_out) || (server->hurry && *server->hurry))
		return;
	server->has_given_up = true;
	notice("cannot fetch the debug file of %s: %s; no more will be fetched", download->label,
	       timed_out ? "the time limit passed, which DEBUGINFOD_TIMEOUT and DEBUGINFOD_MAXTIME raise"
			 : strerror(code));
}

int debug_server_fetch(struct debug_server *server, const struct build_id *id, const char *label)
{
	if (!server || server->has_given_up || !id->hex[0] || (server->hurry && *server->hurry))
		return -1;
	AUTO_FREE char *printable = text_printable(label);
	uint64_t now = clock_now();
	struct stat status;

	server->download = (struct download){ printable, now, now, now };
	int fd = server->find_debuginfo(server->client, (const unsigned char *)id->hex, 0, NULL);
	if (server->download.has_open_line)
		fputs("\r\033[K", stderr);
	if (fd < 0)
		report_failure(server, -fd);
	else if (server->download.received && fstat(fd, &status) == 0)
		notice("fetched the debug file of %s (%s)", label, text_bytes((double)status.st_size).text);
	return fd < 0 ? -1 : fd;
}
