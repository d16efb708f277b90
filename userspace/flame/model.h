/* A profile arranged for drawing. Its stacks are sorted, so each frame of the graph is a run of neighbouring rows.
 * The script works on the same rows, which is why this is no tree. A model borrows from its profile. */
#pragma once

#include "flame/palette.h"
#include "profile/diff.h"

/* A stack holds codes: a function's number and a style in one. Functions are numbered in drawing order. */
#define CODE(function, style) ((uint32_t)(function)*STYLE_COUNT + (style))
#define CODE_FUNCTION(code) ((code) / STYLE_COUNT)
#define CODE_STYLE(code) ((code) % STYLE_COUNT)
/* This function stands for the frames that an SVG leaves out. */
#define FUNCTION_LEFT_OUT 0

struct model_function {
	string_id name, module, file;
	uint32_t line;
	uint32_t styles; /* a bit for each that its frames have */
};

struct model_metric {
	const char *name, *unit_name;
	enum unit unit;
	bool at_least;
	int source; /* its number in the profile */
};

/* The metrics of a comparison. */
enum { COMPARED_WIDTH, COMPARED_BEFORE, COMPARED_AFTER };

struct model_row {
	const uint32_t *codes;
	uint32_t len;
	uint32_t shared; /* how many functions it has in common with the row before it */
	uint32_t sample;
};

struct model {
	const struct profile *profile;
	const struct diff *diff; /* NULL unless it is a comparison */
	double before_scale;
	bool inverted;
	bool dropped_negative; /* no frame can be narrower than nothing */
	struct VEC(struct model_function) functions;
	struct VEC(struct model_metric) metrics; /* never empty */
	size_t weight; /* the metric that gives frames their width */
	struct VEC(struct model_row) rows;
	uint32_t *codes;
	double *sums; /* for each row and one more, each metric's sum over the rows before it */
};

#define AUTO_MODEL CLEANUP(model_deinit) struct model

/* With `diff`, `profile` is the diff's own. */
struct model model_init(const struct profile *profile, const struct diff *diff, bool invert);
void model_deinit(struct model *model);
double model_value(const struct model *model, uint32_t sample, size_t metric);

static inline double model_sum(const struct model *model, size_t from, size_t to, size_t metric)
{
	return model->sums[to * model->metrics.len + metric] - model->sums[from * model->metrics.len + metric];
}

static inline double model_total(const struct model *model, size_t metric)
{
	return model_sum(model, 0, model->rows.len, metric);
}
