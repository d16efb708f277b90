/* The static picture: what an SVG shows with scripts off. */
#pragma once

#include "base/output.h"
#include "flame/heading.h"
#include "flame/layout.h"

#define PICTURE_WIDTH 1200

struct picture {
	const struct model *model;
	const struct layout *layout;
	const struct heading *heading;
	bool icicle;
	size_t levels, tall_levels; /* those above the tall ones are drawn flat */
	size_t top, bottom; /* of the frames */
};

struct picture picture_init(const struct model *model, const struct layout *layout, const struct heading *heading,
			    bool icicle);
size_t picture_height(const struct picture *picture);
/* Writes one group. Each frame in it has a <title>, and nothing else has. */
void picture_write(const struct picture *picture, struct output *out);
