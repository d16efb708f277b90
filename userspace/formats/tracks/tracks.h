/* Makes a profile of tracks of ticks, as the formats with a time axis give them. */
#pragma once

#include "formats/info/read.h"
#include "formats/tracks/schedule.h"

/* Stacks as a tree. A node comes after its parent. */
struct paths {
	struct VEC(struct path_node) nodes; /* their frames are the profile's */
	struct u32_vec stacks; /* for each node that was asked for */
	struct u32_vec scratch;
};

/* What schedule_write_rows() wrote. */
struct track_rows {
	struct thread_fields thread;
	struct u32_vec stacks;
	struct double_vec values;
};

struct track {
	struct thread thread;
	enum unit unit; /* of the weights */
	struct VEC(struct tick) ticks; /* `sample` is the stack's number */
	struct track_rows rows;
};

struct tracks {
	struct VEC(struct track) list;
	struct info_fields info; /* with version 0 if the file is not ours */
	bool is_timed;
	double slack; /* by how much a stack's ticks may miss its weight */
	double period; /* in another program's file: the nanoseconds that a count stands for, or 0 */
};

extern const struct json_rule track_rules[];

/* `node` is a number plus 1, or 0 for the empty stack. */
MUST_USE struct error *paths_stack(struct reading *reading, struct paths *paths, uint32_t node, bool is_ours,
				   uint32_t *stack);
void paths_deinit(struct paths *paths);

/* From the rows, whose stacks are nodes of `paths`, if they agree with the ticks, and otherwise from the ticks. */
MUST_USE struct error *tracks_enter(struct reading *reading, struct tracks *tracks, struct paths *paths);
void track_rows_deinit(struct track_rows *rows);
void tracks_deinit(struct tracks *tracks);

/* What is out of range becomes the nearest time. */
static inline uint64_t track_time(double nanoseconds)
{
	return nanoseconds > (double)LIMIT_TIME ? LIMIT_TIME : nanoseconds > 0 ? (uint64_t)(nanoseconds + 0.5) : 0;
}
