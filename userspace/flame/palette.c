#include "flame/palette.h"

#include "base/hash.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

/* Every colour is light enough for picture.css's dark labels. */
const struct style palette_styles[STYLE_COUNT] = {
	[STYLE_NATIVE] = { "native", "native", false, 13, 19, 94, 65, 7 },
	[STYLE_INLINED] = { "inlined", "native", true, 41, 7, 92, 66, 9 },
	[STYLE_KERNEL] = { "kernel", "kernel", false, 205, 14, 80, 68, 9 },
	[STYLE_INLINED_KERNEL] = { "inlined kernel", "kernel", true, 192, 8, 70, 80, 6 },
	[STYLE_JIT] = { "JIT", "jit", false, 120, 26, 46, 60, 9 },
	[STYLE_INLINED_JIT] = { "inlined JIT", "jit", true, 104, 16, 52, 79, 6 },
	[STYLE_INTERPRETED] = { "interpreted", "interpreted", false, 254, 18, 76, 76, 7 },
	[STYLE_BLOCKED] = { "waiting: blocked", "wait", false, 174, 0, 52, 54, 0 },
	[STYLE_UNINTERRUPTIBLE] = { "waiting: uninterruptible", "wait", false, 341, 0, 88, 74, 0 },
	[STYLE_RUNNABLE] = { "waiting: runnable", "wait", false, 72, 0, 68, 56, 0 },
	[STYLE_WAKER] = { "waker", "waker", false, 300, 14, 55, 78, 6 },
	[STYLE_KERNEL_WAKER] = { "waker, kernel", "kernel waker", false, 282, 10, 45, 82, 5 },
	[STYLE_MARKER] = { "marker", "marker", false, 222, 0, 11, 66, 6 },
	[STYLE_PROCESS] = { "process", "process", false, 30, 0, 22, 78, 6 },
};

/* Blue against orange survives the common kinds of colour blindness, and lightness tells the size of the change. */
const struct style palette_changes[PALETTE_CHANGES] = {
	{ "vanished", "", false, 236, 0, 82, 73 }, { "halved", "", false, 207, 0, 78, 60 },
	{ "", "", false, 207, 0, 76, 69 },	   { "", "", false, 207, 0, 68, 77 },
	{ "", "", false, 207, 0, 48, 83 },	   { "unchanged", "", false, 30, 0, 4, 86 },
	{ "", "", false, 34, 0, 68, 82 },	   { "", "", false, 33, 0, 88, 75 },
	{ "", "", false, 31, 0, 94, 66 },	   { "doubled", "", false, 28, 0, 95, 56 },
	{ "new", "", false, 9, 0, 88, 62 },
};

enum style_id palette_style_of(const struct profile *profile, const struct frame *frame)
{
	/* Markers go by name, since folded stacks do not keep a frame's kind. */
	const char *name = profile_string(profile, frame->name);

	if (strcmp(name, MARKER_UNINTERRUPTIBLE) == 0)
		return STYLE_UNINTERRUPTIBLE;
	if (strcmp(name, MARKER_RUNNABLE) == 0)
		return STYLE_RUNNABLE;
	if (text_starts_with(name, MARKER_WAIT_PREFIX))
		return STYLE_BLOCKED;
	switch (frame->kind) {
	case FRAME_KERNEL:
		return frame->inlined ? STYLE_INLINED_KERNEL : STYLE_KERNEL;
	case FRAME_JIT:
		return frame->inlined ? STYLE_INLINED_JIT : STYLE_JIT;
	case FRAME_INTERPRETED:
		return STYLE_INTERPRETED;
	case FRAME_MARKER:
		return STYLE_MARKER;
	default:
		return frame->inlined ? STYLE_INLINED : STYLE_NATIVE;
	}
}

const struct style *palette_change(double before, double after)
{
	static const double least_ratios[] = { 1.05, 1.2, 1.5, 2 };
	int steps = 0;

	if ((before > 0) != (after > 0))
		return &palette_changes[after > 0 ? PALETTE_CHANGES - 1 : 0];
	for (size_t i = 0; before > 0 && i < ARRAY_LEN(least_ratios); i++)
		steps += fmax(before, after) / fmin(before, after) >= least_ratios[i];
	return &palette_changes[PALETTE_CHANGES / 2 + (after > before ? steps : -steps)];
}

unsigned palette_shade(const char *name)
{
	return (unsigned)(hash_bytes(0, name, strlen(name)) % PALETTE_SHADES);
}

static unsigned channel(double turn, double hue, double saturation, double lightness)
{
	double position = fmod(turn + hue / 30, 12);
	double swing = fmax(-1, fmin(1, fmin(position - 3, 9 - position)));

	return (unsigned)lround(255 * (lightness - saturation * fmin(lightness, 1 - lightness) * swing)) & 0xff;
}

struct colour palette_colour(const struct style *style, unsigned shade)
{
	/* Five has no factor in common with the number of shades, so hue and lightness vary apart. */
	double hue = style->hue + style->hue_range * shade / (PALETTE_SHADES - 1);
	double lightness =
		style->lightness + style->lightness_range * (shade * 5 % PALETTE_SHADES) / (PALETTE_SHADES - 1);
	struct colour colour;

	snprintf(colour.text, sizeof(colour.text), "#%02x%02x%02x",
		 channel(0, hue, style->saturation / 100, lightness / 100),
		 channel(8, hue, style->saturation / 100, lightness / 100),
		 channel(4, hue, style->saturation / 100, lightness / 100));
	return colour;
}
