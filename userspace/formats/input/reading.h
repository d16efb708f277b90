/* What the readers share: one is a row in read.c, and fills `profile` from `source`. */
#pragma once

#include "formats/input/limits.h"
#include "formats/input/source.h"
#include "formats/read.h"

enum { SKIPPED_LINES_SHOWN = 10 };

struct reading {
	struct source source;
	struct profile *profile;
	const struct read_request *request;
	size_t stored_frames, implied_frames;
	size_t skipped, skipped_lines[SKIPPED_LINES_SHOWN];
};

struct reader {
	/* Looks only at source_peek(). */
	bool (*recognizes)(const struct source *source);
	struct error *(*read)(struct reading *reading);
};

extern const struct reader speedscope_reader, cpuprofile_reader, pprof_reader, perf_reader, folded_reader;
extern const struct reader firefox_reader, trace_reader, otlp_reader;

PRINTF_LIKE(2, 3) void reading_warn(const struct reading *reading, const char *format, ...);
/* Counts the present line as one that was not understood. */
void reading_skip_line(struct reading *reading);
/* `form` says what a line should have been. */
void reading_report_skipped(const struct reading *reading, const char *form);

/* These keep to the limits. A name ends at a NUL byte. */
MUST_USE struct error *reading_add_name(struct reading *reading, const char *bytes, size_t size, string_id *name);
MUST_USE struct error *reading_add_stack(struct reading *reading, struct interner *stacks, const struct u32_vec *frames,
					 uint32_t *stack);
/* Counts frames that the file does not spell out, as a tree does not its paths. */
MUST_USE struct error *reading_imply_frames(struct reading *reading, size_t count);
MUST_USE struct error *reading_check_depth(size_t depth);
MUST_USE struct error *reading_check_metrics(size_t count);

/* For a format that does not tell: a marker of ours, or else what the module or the source file suggests. */
enum frame_kind reading_guess_kind(const struct profile *profile, const struct frame *frame);
/* Sets `*scale` to what turns a value in the unit of that name into the unit returned. */
enum unit reading_parse_unit(const char *name, double *scale);
/* Turns a stack that was read from its leaf. */
void reading_reverse(struct u32_vec *frames);
