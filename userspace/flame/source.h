/* The lines of source that script/source.js shows. */
#pragma once

#include "base/output.h"
#include "profile/listing.h"

/* Writes an element with the listings that have lines. `listings` may be NULL. */
void source_data_write(const struct listings *listings, struct output *out);
