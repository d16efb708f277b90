/* The document of `flametap annotate`: functions' lines and instructions, each with its share. */
#pragma once

#include "profile/listing.h"
#include "report/document.h"

/* Fills an empty document, which refers to the profile and the listings. `input_samples` is before any filter. */
void listings_report(const struct profile *profile, const struct listings *listings, double input_samples,
		     struct document *document);
