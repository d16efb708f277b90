#include "cli/inputs.h"

#include "base/clock.h"
#include "cli/interrupts.h"
#include "formats/read.h"
#include "profile/addresses.h"
#include "profile/merge.h"
#include "replay/replay.h"
#include "symbols/pass.h"

#include <errno.h>
#include <sys/stat.h>

static const char *label_of(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

static void warn(const void *label, const char *message)
{
	notice("%s: %s", (const char *)label, message);
}

static _Atomic uint64_t interrupted_at;

static void on_interrupt(int number)
{
	static const char message[] = "flametap: reading on to the end of the input; Ctrl-C again quits\n";

	if (!interrupted_at) {
		interrupted_at = clock_now();
		(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	} else if (clock_now() - interrupted_at >= ECHO_TIME) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

/* Ctrl-C reaches a whole pipeline, and it is what makes a recorder at the other end write its profile. */
static struct error *read_stream(FILE *file, const struct read_request *request, struct profile **out)
{
	struct sigaction before;
	struct stat status;

	if (fstat(fileno(file), &status) != 0 || S_ISREG(status.st_mode))
		return read_profile(file, request, out);
	if (S_ISDIR(status.st_mode))
		return error_new("it is a folder: name the files in it");
	if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
		sigaction(SIGINT, &(struct sigaction){ .sa_handler = on_interrupt, .sa_flags = SA_RESTART }, NULL);
	TRY(read_profile(file, request, out));
	if (!interrupted_at)
		sigaction(SIGINT, &before, NULL);
	if (interrupted_at && (*out)->info.taken == 0)
		profile_add_once(*out, &(*out)->info.notes,
				 "Ctrl-C came while this was read, so its end may be missing.");
	return NULL;
}

static struct error *read_file(const char *path, const struct input_options *options, struct profile **out)
{
	struct symbol_options symbols = options->symbols ? *options->symbols : (struct symbol_options){ 0 };
	struct read_request request = {
		options->metric,      warn,	      label_of(path), options->symbols || options->keeps_addresses,
		options->needs_times, &replay_reader, &symbols
	};

	symbols.lines |= options->needs_lines;
	if (strcmp(path, "-") == 0)
		return isatty(STDIN_FILENO) ? error_new("it is a terminal: pipe a profile in, or name a file")
					    : read_stream(stdin, &request, out);
	FILE *file = fopen(path, "rbe");
	if (!file)
		return error_new("%s: check the path and its permissions", strerror(errno));
	struct error *error = read_stream(file, &request, out);
	fclose(file);
	return error;
}

struct error *inputs_read(const char *const *paths, size_t count, const struct input_options *options,
			  struct profile **out)
{
	AUTO(profile) merged = NULL;

	if (!count)
		return error_new("there is no profile to read: name a file, or - for standard input");
	for (size_t i = 0; i < count; i++) {
		AUTO(profile) profile = NULL;

		TRY(error_wrap(read_file(paths[i], options, &profile), "cannot read %s", label_of(paths[i])));
		if (!merged) {
			merged = TAKE(profile);
			continue;
		}
		TRY(error_wrap(profile_merge(merged, profile), "cannot merge %s%s with %s", label_of(paths[0]),
			       i > 1 ? " and those after it" : "", label_of(paths[i])));
	}
	if (options->symbols)
		symbols_name_profile(&merged, options->symbols);
	if (!options->keeps_addresses)
		profile_forget_addresses(&merged);
	*out = TAKE(merged);
	return NULL;
}
