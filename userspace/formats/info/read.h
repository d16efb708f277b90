/* The rules that read what info.h writes. */
#pragma once

#include "formats/input/json_reader.h"

struct frame_fields {
	string_id name, file, module, build_id, kind;
	double line, start_line, column;
	bool has_start_line, has_column, inlined;
};

struct thread_fields {
	struct thread thread;
	double pid, tid;
};

/* Starts zeroed. */
struct info_fields {
	double version, naming;
	struct profile_info info;
	struct VEC(struct metric) metrics;
	struct VEC(struct distribution) distributions;
	/* The item that is being read. */
	struct tally tally;
	string_id text;
	struct metric metric;
	struct frame_fields frame;
	struct distribution distribution;
	double argument;
	struct double_vec buckets;
};

extern const struct json_rule info_rules[], info_frame_rules[], info_thread_rules[];

/* Each of these leaves its fields zeroed. */
struct frame info_take_frame(const struct profile *profile, struct frame_fields *fields);
struct thread info_take_thread(struct thread_fields *fields);
/* The position of the metric that profile_default_metric() will choose. */
size_t info_weighing_metric(const struct profile *profile, const struct info_fields *info);
/* Moves everything into a profile that has no metrics yet. They keep their order. */
void info_take(struct profile *profile, struct info_fields *fields);
/* Takes what info_as_bytes() gave, unless `*is_ours` is set already or the bytes are something else, and sets it. */
MUST_USE struct error *info_read_bytes(struct reading *reading, struct text_span json, bool *is_ours);
void info_fields_deinit(struct info_fields *fields);
