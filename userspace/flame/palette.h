/* The colours of frames. The hue says what kind of frame it is, and the shade depends on its name alone. */
#pragma once

#include "profile/profile.h"

#define PALETTE_SHADES 12

/* In the order of the legend. */
enum style_id {
	STYLE_NATIVE,
	STYLE_INLINED,
	STYLE_KERNEL,
	STYLE_INLINED_KERNEL,
	STYLE_JIT,
	STYLE_INLINED_JIT,
	STYLE_INTERPRETED,
	STYLE_BLOCKED,
	STYLE_UNINTERRUPTIBLE,
	STYLE_RUNNABLE,
	STYLE_WAKER,
	STYLE_KERNEL_WAKER,
	STYLE_MARKER,
	STYLE_PROCESS,
	STYLE_COUNT,
};

struct style {
	const char *label; /* in the legend and the tooltip */
	const char *role; /* for the script: a frame kind, "wait", "waker", "kernel waker" or "process" */
	bool inlined;
	double hue, hue_range; /* degrees */
	double saturation, lightness, lightness_range; /* percent */
};

/* The steps from code that vanished to code that is new. */
#define PALETTE_CHANGES 11

extern const struct style palette_styles[STYLE_COUNT];
extern const struct style palette_changes[PALETTE_CHANGES];

struct colour {
	char text[8]; /* "#rrggbb" */
};

enum style_id palette_style_of(const struct profile *profile, const struct frame *frame);
/* The two values must be comparable. */
const struct style *palette_change(double before, double after);
unsigned palette_shade(const char *name);
struct colour palette_colour(const struct style *style, unsigned shade);
