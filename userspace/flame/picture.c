#include "flame/picture.h"

#include "base/text.h"
#include "flame/markup.h"

#include <math.h>

#define MARGIN 16
#define LINE_HEIGHT 18
#define ROW_HEIGHT 18
#define TITLE_COLUMNS 84
#define TITLE_BASELINE 30
#define FACTS_BASELINE 50
#define FOOTER_HEIGHT 40
#define LABEL_PADDING 4
#define NOTE_BYTES 170
#define LEAST_TALL_ROWS 26
#define THIN_SHARE 0.05
#define FLAT_ROWS_HEIGHT 108
/* Columns. Less of a name than this is only noise. */
#define LEAST_CUT_LABEL 4
/* The widths of a character in picture.css's fonts: exact for frames, and a mean for the rest. */
#define COLUMN_WIDTH 6.65
#define ASIDE_COLUMN_WIDTH 6.4

/* The length of the first line of a note, which breaks at a space. */
static size_t first_line(const char *text)
{
	size_t length = strnlen(text, NOTE_BYTES + 1);
	const char *space = length > NOTE_BYTES ? memrchr(text, ' ', length) : NULL;

	return space ? (size_t)(space - text) + 1 : strlen(text);
}

static size_t note_lines(const struct heading *heading)
{
	size_t lines = 0;

	vec_each (note, &heading->notes) {
		for (const char *text = *note; *text; text += first_line(text))
			lines++;
	}
	return lines;
}

/* A few thin, deep stacks would push the wide frames off the first screen, so the rows that hold only those are drawn
 * flat. script/layout.js does the same for an export. */
struct picture picture_init(const struct model *model, const struct layout *layout, const struct heading *heading,
			    bool icicle)
{
	struct picture picture = { model, layout, heading, icicle, (size_t)vec_last(&layout->boxes).depth + 1 };
	size_t tall = LEAST_TALL_ROWS;

	vec_each (box, &layout->boxes) {
		if ((icicle || box->width >= THIN_SHARE * LAYOUT_WIDTH) && box->depth + 2 > tall)
			tall = box->depth + 2;
	}
	picture.tall_levels = picture.levels > tall + FLAT_ROWS_HEIGHT / ROW_HEIGHT ? tall : picture.levels;
	picture.top = FACTS_BASELINE + (note_lines(heading) + 1) * LINE_HEIGHT;
	picture.bottom = picture.top + picture.tall_levels * ROW_HEIGHT +
			 (picture.tall_levels < picture.levels ? FLAT_ROWS_HEIGHT : 0);
	return picture;
}

static double box_total(const struct model *model, const struct box *box, size_t metric)
{
	return model_sum(model, box->from, box->to, metric);
}

static double box_percent(const struct model *model, const struct box *box, size_t metric)
{
	bool is_absolute = model->diff && model->diff->absolute && model_total(model, COMPARED_BEFORE) > 0;
	double whole = model_total(model, is_absolute ? COMPARED_BEFORE : metric);

	return whole > 0 ? box_total(model, box, metric) / whole * 100 : 0;
}

static char *box_points(const struct model *model, const struct box *box)
{
	double points =
		diff_points(model->diff, box_total(model, box, COMPARED_BEFORE), box_total(model, box, COMPARED_AFTER));

	return mem_printf("%+.2f points", fabs(points) < 0.005 ? 0 : points);
}

static bool has_one_style(const struct model *model, uint32_t code)
{
	return !(model->functions.items[CODE_FUNCTION(code)].styles & ~(1U << CODE_STYLE(code)));
}

/* One function may run inlined or not, compiled or not. Its heaviest way gives the colour. */
static const struct style *box_style(const struct model *model, const struct box *box)
{
	double weights[STYLE_COUNT] = { 0 };
	size_t heaviest = 0;

	if (model->diff)
		return palette_change(box_total(model, box, COMPARED_BEFORE) * model->before_scale,
				      box_total(model, box, COMPARED_AFTER));
	if (!box->depth)
		return &palette_styles[STYLE_PROCESS];
	uint32_t code = model->rows.items[box->from].codes[box->depth - 1];
	if (has_one_style(model, code))
		return &palette_styles[CODE_STYLE(code)];
	for (uint32_t row = box->from; row < box->to; row++)
		weights[CODE_STYLE(model->rows.items[row].codes[box->depth - 1])] +=
			model_sum(model, row, row + 1, model->weight);
	for (size_t style = 1; style < STYLE_COUNT; style++)
		heaviest = weights[style] > weights[heaviest] ? style : heaviest;
	return &palette_styles[heaviest];
}

/* Each frame has three of these, none negative, and printf's "%.2f" would take a fifth of the picture's time. */
static void write_hundredths(struct output *out, double value)
{
	uint64_t count = (uint64_t)rint(fmin(fmax(100 * value, 0), 1e18));

	output_uint(out, count / 100);
	output_bytes(out, (char[]){ '.', (char)('0' + count / 10 % 10), (char)('0' + count % 10) }, 3);
}

static void write_amounts(const struct model *model, const struct box *box, struct output *out)
{
	for (size_t i = 0; i < model->metrics.len; i++) {
		const struct model_metric *metric = &model->metrics.items[i];
		/* Calls count entries into the function itself, so they are not summed over callees. */
		bool own = strcmp(metric->name, METRIC_CALLS) == 0 && i != model->weight && !model->inverted;
		double value = model_sum(model, box->from, own ? box_self_end(model, box) : box->to, i);

		if (value > 0 || i == model->weight) {
			AUTO_FREE char *amount = heading_value(metric, value, true);

			markup_text(out, amount);
			output_text(out, ", ");
		}
	}
	write_hundredths(out, box_percent(model, box, model->weight));
	output_char(out, '%');
}

static void write_change(const struct model *model, const struct box *box, struct output *out)
{
	AUTO_FREE char *points = box_points(model, box);

	for (size_t side = COMPARED_BEFORE; side <= COMPARED_AFTER; side++) {
		AUTO_FREE char *value = heading_value(&model->metrics.items[side], box_total(model, box, side), false);

		output_text(out, side == COMPARED_BEFORE ? "before " : "after ");
		markup_text(out, value);
		output_printf(out, ", %.2f%%; ", box_percent(model, box, side));
	}
	output_text(out, points);
}

/* The ends of the scale are also told in words, since their hues alone may not be told from their neighbours'. */
static char *box_figure(const struct model *model, const struct box *box)
{
	if (!model->diff)
		return heading_value(&model->metrics.items[model->weight], box_total(model, box, model->weight), false);
	if ((box_total(model, box, COMPARED_BEFORE) > 0) != (box_total(model, box, COMPARED_AFTER) > 0))
		return mem_string(box_style(model, box)->label);
	return box_points(model, box);
}

/* The name, and the frame's weight where there is room for both. */
static void write_label(const struct model *model, const struct box *box, size_t top, struct output *out)
{
	double room = floor((box->width - 2 * LABEL_PADDING) / COLUMN_WIDTH);
	const char *name = box_name(model, box);

	if (room < 1 || (room < LEAST_CUT_LABEL && room < (double)markup_columns(name)))
		return;
	output_printf(out, "<text x=\"%.2f\" y=\"%zu.5\">", MARGIN + box->x + LABEL_PADDING, top + 12);
	markup_cut_text(out, name, (size_t)room);
	output_text(out, "</text>");

	AUTO_FREE char *figure = box_figure(model, box);
	if (markup_columns(name) + 2 + markup_columns(figure) > (size_t)room)
		return;
	output_printf(out, "<text class=\"figure\" x=\"%.2f\" y=\"%zu.5\">",
		      MARGIN + box->x + box->width - LABEL_PADDING - 1, top + 12);
	markup_text(out, figure);
	output_text(out, "</text>");
}

/* A gap would leave little of a sliver. */
static double frame_gap(const struct box *box)
{
	return box->width < 3 ? 0 : fmin(1, box->width / 5);
}

static void write_frame(const struct picture *picture, const struct box *box, struct output *out)
{
	const struct model *model = picture->model;
	const char *name = box_name(model, box);
	bool is_flat = box->depth >= picture->tall_levels;
	size_t top = picture->icicle ? picture->top + (size_t)box->depth * ROW_HEIGHT
				     : picture->bottom - ((size_t)box->depth + 1) * ROW_HEIGHT;

	output_text(out, "<g><title>");
	markup_text(out, name);
	output_text(out, " (");
	(model->diff ? write_change : write_amounts)(model, box, out);
	output_text(out, ")</title><rect x=\"");
	write_hundredths(out, MARGIN + box->x);
	output_text(out, "\" y=\"");
	double flat_height = is_flat ? FLAT_ROWS_HEIGHT / (double)(picture->levels - picture->tall_levels) : 0;
	if (is_flat)
		write_hundredths(out, (double)picture->top + (double)(picture->levels - 1 - box->depth) * flat_height);
	else
		output_uint(out, top);
	output_text(out, "\" width=\"");
	write_hundredths(out, box->width - frame_gap(box));
	output_text(out, "\" height=\"");
	if (is_flat)
		write_hundredths(out, flat_height);
	else
		output_uint(out, ROW_HEIGHT - 1);
	output_text(out, box->width < 6 || is_flat ? "\" fill=\"" : "\" rx=\"2\" fill=\"");
	output_text(out, palette_colour(box_style(model, box), box->depth ? palette_shade(name) : 0).text);
	output_text(out, "\"/>");
	if (!is_flat)
		write_label(model, box, top, out);
	output_text(out, "</g>\n");
}

static void write_heading(const struct heading *heading, struct output *out)
{
	size_t baseline = FACTS_BASELINE;

	output_printf(out, "<text class=\"heading\" x=\"%d\" y=\"%d\">", MARGIN, TITLE_BASELINE);
	markup_cut_text(out, heading->title, TITLE_COLUMNS);
	output_printf(out, "</text>\n<text class=\"aside\" x=\"%d\" y=\"%zu\">", MARGIN, baseline);
	vec_each (fact, &heading->facts) {
		output_printf(out, "%s<tspan class=\"strong\">", fact == heading->facts.items ? "" : " · ");
		markup_cut_text(out, fact->figure, 60);
		output_text(out, "</tspan> ");
		markup_text(out, fact->words);
	}
	output_text(out, "</text>\n");
	vec_each (note, &heading->notes) {
		for (const char *text = *note; *text; text += first_line(text)) {
			AUTO_FREE char *line = mem_copy(text, first_line(text));

			output_printf(out, "<text class=\"aside\" x=\"%d\" y=\"%zu\">", MARGIN,
				      baseline += LINE_HEIGHT);
			markup_cut_text(out, line, (size_t)(LAYOUT_WIDTH / ASIDE_COLUMN_WIDTH));
			output_text(out, "</text>\n");
		}
	}
}

static void write_legend(const struct picture *picture, size_t baseline, struct output *out)
{
	const struct model *model = picture->model;
	const struct style *styles = model->diff ? palette_changes : palette_styles;
	bool used[STYLE_COUNT] = { false };
	double x = MARGIN;

	vec_each (box, &picture->layout->boxes) {
		for (uint32_t row = box->from; box->depth && row < box->to; row++) {
			uint32_t code = model->rows.items[row].codes[box->depth - 1];

			used[CODE_STYLE(code)] = true;
			if (has_one_style(model, code))
				break;
		}
	}
	for (size_t i = 0; i < (model->diff ? PALETTE_CHANGES : STYLE_COUNT); i++) {
		if (!model->diff && !used[i])
			continue;
		output_printf(out, "<rect x=\"%.0f\" y=\"%zu\" width=\"10\" height=\"10\" rx=\"2\" fill=\"%s\"/>", x,
			      baseline - 9, palette_colour(&styles[i], PALETTE_SHADES / 2).text);
		output_printf(out, "<text class=\"aside\" x=\"%.0f\" y=\"%zu\">%s</text>\n", x + 15, baseline,
			      styles[i].label);
		x += *styles[i].label ? (model->diff ? 34 : 25) + (double)strlen(styles[i].label) * ASIDE_COLUMN_WIDTH
				      : 12;
	}
}

size_t picture_height(const struct picture *picture)
{
	return picture->bottom + FOOTER_HEIGHT;
}

void picture_write(const struct picture *picture, struct output *out)
{
	size_t narrow = picture->layout->narrow;

	output_text(out, "<g id=\"picture\">\n<rect class=\"paper\" width=\"100%\" height=\"100%\"/>\n");
	write_heading(picture->heading, out);
	output_text(out, "<g class=\"frames\">\n");
	vec_each (box, &picture->layout->boxes)
		write_frame(picture, box, out);
	output_text(out, "</g>\n");
	write_legend(picture, picture->bottom + 22, out);
	/* It is in the heading because a full legend leaves no room beside it. */
	output_printf(out, "<text class=\"aside end\" x=\"%d\" y=\"%d\">%s %s too narrow to draw</text>\n</g>\n",
		      PICTURE_WIDTH - MARGIN, TITLE_BASELINE, text_count((double)narrow).text,
		      narrow == 1 ? "frame" : "frames");
}
