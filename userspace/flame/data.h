/* The JSON that the script reads. script/data.js describes it. It is private to a file, and may change at any time. */
#pragma once

#include "flame/heading.h"
#include "flame/layout.h"
#include "profile/writer.h"

/* Writes it in a script element. With a layout it holds only what that draws; with NULL, the whole profile. */
void data_write(const struct model *model, const struct layout *layout, const struct heading *heading,
		const struct flame_options *options, struct output *out);
