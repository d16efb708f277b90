#include "cli/symbol_options.h"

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
