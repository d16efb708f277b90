#include "cli/symbol_options.h"

#include <errno.h>
#include <fcntl.h>

#define FIELD(name) offsetof(struct symbol_options, name)

const struct option_row spelling_option_rows[] = {
	{ "lines", 0, NULL, option_flag, FIELD(lines), "Split each function by the line that was executing." },
	{ "no-inline", 0, NULL, option_flag, FIELD(no_inline), "Give inlined functions no frames of their own." },
	{ "signatures", 0, NULL, option_flag, FIELD(signatures), "Keep the parameter lists of C++ functions." },
	{ "no-demangle", 0, NULL, option_flag, FIELD(no_demangle), "Keep the raw names of C++ and Rust functions." },
	{ NULL },
};

const struct option_row debug_file_option_rows[] = {
	{ "debug-dir", 0, "DIR", option_strings, FIELD(debug_dirs),
	  "Also look for debug files in DIR; may be repeated." },
	{ "debuginfod", 0, NULL, option_flag, FIELD(debuginfod),
	  "Fetch missing debug files from the servers in DEBUGINFOD_URLS." },
	{ NULL },
};

const struct option_row source_option_rows[] = {
	{ "source-dir", 0, "DIR", option_strings, offsetof(struct annotate_options, source_dirs),
	  "Look for source files in DIR first, by the longest end of their paths; may be repeated." },
	{ NULL },
};

struct error *source_options_check(const struct annotate_options *options)
{
	vec_each (folder, &options->source_dirs) {
		AUTO_CLOSE int fd = open(*folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (fd < 0)
			return error_errno(errno, "cannot use --source-dir %s", *folder);
	}
	return NULL;
}
