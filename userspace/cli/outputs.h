/* The files that a command was asked to write: -o and the options that shape them. */
#pragma once

#include "annotate/annotate.h"
#include "cli/options.h"
#include "formats/format.h"

#include <stdatomic.h>

struct output_arguments {
	struct string_vec paths; /* -o */
	const char *format; /* --format */
	struct write_options write;
	bool with_source;
	struct annotate_options source;
	const struct symbol_options *symbols; /* where to look for the lines of addresses, or NULL */
};

extern const struct option_row output_option_rows[];
option_parser option_min_width; /* the double in struct flame_options */

/* Finds, before any work is done, what would make the writing fail: an unknown format, a missing folder, no right. */
MUST_USE struct error *outputs_check(const struct output_arguments *arguments);
/* True if one of the outputs is standard output. */
bool outputs_use_stdout(const struct output_arguments *arguments);
/* True if one of the outputs, which have been checked, has a place for addresses. */
bool outputs_keep_addresses(const struct output_arguments *arguments);
/* The same for times. */
bool outputs_have_time_axis(const struct output_arguments *arguments);
/* Writes every output that it can, and says on standard error what it wrote and what failed. With `rescue`, if none
 * could be written, it saves the profile in the temporary folder and prints the path. True if all were written. */
bool outputs_write(const struct output_arguments *arguments, const struct profile *profile, bool rescue);

/* Zeroed at first. Another thread may go on from it. */
struct output_progress {
	atomic_size_t turn, written;
	atomic_bool is_precious, has_tried_rescue;
};

/* The same, with rescue, for a call that may never return. Another call then goes on after the output that it was at.
 */
bool outputs_write_rest(const struct output_arguments *arguments, const struct profile *profile,
			struct output_progress *progress);
