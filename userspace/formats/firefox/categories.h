/* The categories of our frames in the Firefox Profiler. The first are in the order of enum frame_kind. */
#pragma once

#include "profile/profile.h"

enum { CATEGORY_WAITING = FRAME_KIND_COUNT, CATEGORY_COUNT };

/* It needs one that is grey, and hides one that is called Idle. */
static const struct {
	const char *name, *colour;
} firefox_categories[CATEGORY_COUNT] = {
	{ "Native", "yellow" },	   { "Kernel", "orange" }, { "JIT", "green" },
	{ "Interpreted", "blue" }, { "Not code", "grey" }, { "Waiting", "lightblue" },
};
