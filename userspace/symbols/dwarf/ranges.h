/* The addresses that entries and units cover. Discarded code is left out. */
#pragma once

#include "symbols/dwarf/unit.h"
#include "symbols/span.h"

/* Appends the ranges of `entry`, each with `value`. */
void dw_ranges_of_entry(struct dw_unit *unit, const struct dw_entry *entry, uint64_t value, struct span_vec *spans);
/* Appends the ranges in .debug_aranges, each with the offset of its unit. */
void dw_ranges_of_index(struct dw_image *image, struct span_vec *spans);
