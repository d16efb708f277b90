#include "cli/inputs.h"

#include "formats/read.h"
#include "profile/addresses.h"
#include "profile/merge.h"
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

static struct error *read_file(const char *path, const struct input_options *options, struct profile **out)
{
	struct read_request request = { options->metric, warn, label_of(path),
					options->symbols || options->keeps_addresses };
	struct stat status;

	if (strcmp(path, "-") == 0)
		return isatty(STDIN_FILENO) ? error_new("it is a terminal: pipe a profile in, or name a file")
					    : read_profile(stdin, &request, out);
	FILE *file = fopen(path, "rbe");
	if (!file)
		return error_new("%s: check the path and its permissions", strerror(errno));
	bool is_folder = fstat(fileno(file), &status) == 0 && S_ISDIR(status.st_mode);
	struct error *error =
		is_folder ? error_new("it is a folder: name the files in it") : read_profile(file, &request, out);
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
