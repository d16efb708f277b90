/* A model's rows as the script gets them: cut to what an SVG draws, merged where they then are equal, and with
 * numbers only for the functions and frames that are left. */
#pragma once

#include "base/json.h"
#include "flame/layout.h"

struct packed_rows {
	struct interner stacks; /* of codes */
	struct table rows; /* from struct sample, whose stack is in `stacks`, to the count of frames left out */
	struct VEC(double) values; /* the model's metrics, for each row */
	uint32_t *row_of_sample; /* plus 1; 0 for a sample that has no value */
	struct u32_vec codes; /* those in use, in order: the script's frames */
	uint32_t *frame_of_code;
};

#define AUTO_PACKED_ROWS CLEANUP(packed_rows_deinit) struct packed_rows

/* Without a layout, nothing is cut and threads are kept apart. */
struct packed_rows packed_rows_init(const struct model *model, const struct layout *layout);
void packed_rows_deinit(struct packed_rows *packed);
/* These write the members that script/data.js describes: the rows and their counts; the ticks and "duration". */
void rows_write(const struct packed_rows *packed, struct json *json);
void rows_write_ticks(const struct packed_rows *packed, const struct model *model, bool wanted, struct json *json);
