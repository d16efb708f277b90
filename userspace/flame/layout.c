#include "flame/layout.h"

#include <math.h>

#define DEFAULT_MIN_WIDTH 0.1
/* The size of the file yields to frames that are wide enough to point at. */
#define HIGHEST_MIN_WIDTH 8.0
/* Frames thinner than this may rise only a few rows above the others. */
#define HAIRLINE_WIDTH 1.0
#define HAIRLINE_ROWS 4
#define LEAST_TRIMMED_DEPTH 40
#define FILE_BUDGET 5000000
/* What a frame takes in the picture and in the script's data, apart from its name. */
#define FRAME_BYTES 190

const char *box_name(const struct model *model, const struct box *box)
{
	if (!box->depth)
		return "all";
	uint32_t code = model->rows.items[box->from].codes[box->depth - 1];
	return profile_string(model->profile, model->functions.items[CODE_FUNCTION(code)].name);
}

uint32_t box_self_end(const struct model *model, const struct box *box)
{
	uint32_t end = box->from;

	while (end < box->to && model->rows.items[end].len == box->depth)
		end++;
	return end;
}

static void add_children(struct layout *layout, const struct model *model, struct box parent, double min_width)
{
	struct box child = { .to = box_self_end(model, &parent), .depth = parent.depth + 1, .x = parent.x };
	double total = model_total(model, model->weight);

	for (uint32_t row = parent.from; row < parent.to; row++)
		layout->drawn[row] = parent.depth;
	while (child.to < parent.to) {
		child.from = child.to++;
		while (child.to < parent.to && model->rows.items[child.to].shared >= child.depth)
			child.to++;
		child.width = model_sum(model, child.from, child.to, model->weight) / total * LAYOUT_WIDTH;
		if (child.width >= min_width) {
			vec_push(&layout->boxes, child);
			child.x += child.width;
		}
	}
}

static void place_boxes(struct layout *layout, const struct model *model, double min_width)
{
	layout->boxes.len = 0;
	vec_push(&layout->boxes, { .to = (uint32_t)model->rows.len, .width = LAYOUT_WIDTH });
	for (size_t i = 0; i < layout->boxes.len; i++)
		add_children(layout, model, layout->boxes.items[i], min_width);
}

static int compare_widths(const void *a, const void *b)
{
	return COMPARE(((const struct box *)b)->width, ((const struct box *)a)->width);
}

static size_t name_bytes(const char *name)
{
	size_t size = 0;

	/* Templates are full of characters that both XML and the data spell with an escape. */
	for (; *name; name++)
		size += *name == '<' || *name == '>' || *name == '&' || *name == '"' ? 6 : 1;
	return size;
}

/* The width of the widest box that the budget has no room for, or 0. */
static double overflowing_width(const struct layout *layout, const struct model *model)
{
	AUTO_FREE struct box *boxes = mem_copy(layout->boxes.items, layout->boxes.len * sizeof(*boxes));
	AUTO_TABLE struct table named = TABLE_OF_KEYS(const char *);
	size_t bytes = 0;

	qsort(boxes, layout->boxes.len, sizeof(*boxes), compare_widths);
	for (size_t i = 0; i < layout->boxes.len; i++) {
		const char *name = box_name(model, &boxes[i]);
		bool first;

		table_insert(&named, (const void *)&name, &first);
		bytes += FRAME_BYTES + name_bytes(name) * (first ? 2 : 1);
		if (bytes > FILE_BUDGET)
			return boxes[i].width;
	}
	return 0;
}

/* One deep stack, too thin to see, would otherwise make most of the picture blank. */
static void trim_hairlines(struct layout *layout, const struct model *model)
{
	uint32_t top = LEAST_TRIMMED_DEPTH;

	vec_each (box, &layout->boxes) {
		if (box->width >= HAIRLINE_WIDTH && box->depth + HAIRLINE_ROWS > top)
			top = box->depth + HAIRLINE_ROWS;
	}
	while (vec_last(&layout->boxes).depth > top)
		layout->boxes.len--;
	for (size_t row = 0; row < model->rows.len; row++)
		layout->drawn[row] = layout->drawn[row] < top ? layout->drawn[row] : top;
}

/* Frames with no weight, such as one that was called but never sampled, are not narrow: they are absent. */
static void count_left_out(struct layout *layout, const struct model *model)
{
	uint32_t counted = 0;

	for (size_t i = 0; i < model->rows.len; i++) {
		const struct model_row *row = &model->rows.items[i];

		counted = row->shared < counted ? row->shared : counted;
		if (!(model_value(model, row->sample, model->weight) > 0))
			continue;
		layout->left_out[i] = row->len - (counted > layout->drawn[i] ? counted : layout->drawn[i]);
		layout->narrow += layout->left_out[i];
		counted = row->len;
	}
}

struct layout layout_init(const struct model *model, double min_width)
{
	struct layout layout = { .drawn = mem_array(model->rows.len, sizeof(uint32_t)),
				 .left_out = mem_array(model->rows.len, sizeof(uint32_t)) };

	place_boxes(&layout, model, min_width > 0 ? min_width : DEFAULT_MIN_WIDTH);
	double overflow = min_width > 0 ? 0 : overflowing_width(&layout, model);
	if (overflow > 0)
		place_boxes(&layout, model, fmin(nextafter(overflow, INFINITY), HIGHEST_MIN_WIDTH));
	if (!(min_width > 0))
		trim_hairlines(&layout, model);
	count_left_out(&layout, model);
	return layout;
}

void layout_deinit(struct layout *layout)
{
	vec_free(&layout->boxes);
	free(layout->drawn);
	free(layout->left_out);
}
