/* Where the static picture's frames go. script/layout.js places the live ones by the same rule. */
#pragma once

#include "flame/model.h"

#define LAYOUT_WIDTH 1168.0

/* A frame of the graph: the rows `from` to `to` at one depth. */
struct box {
	uint32_t from, to;
	uint32_t depth; /* 0 for the root */
	double x, width;
};

struct layout {
	struct VEC(struct box) boxes; /* the root, then level by level */
	uint32_t *drawn; /* for each row, how many of its frames have a box */
	uint32_t *left_out; /* for each row, how many do not and belong to no row before it */
	size_t narrow; /* the sum of left_out */
};

#define AUTO_LAYOUT CLEANUP(layout_deinit) struct layout

/* A `min_width` of 0 draws as many frames as a file of a few megabytes can hold. */
struct layout layout_init(const struct model *model, double min_width);
void layout_deinit(struct layout *layout);

/* The name of a box's function. */
const char *box_name(const struct model *model, const struct box *box);
/* The end of the rows that stop at this box. They come first. */
uint32_t box_self_end(const struct model *model, const struct box *box);
