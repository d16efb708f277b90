/* Reads a report's figures as a script would, by the keys that JSON has. */
#pragma once

#include "report/document.h"

/* These abort if there is no such sheet, column or row. */
const struct sheet *sheet_called(const struct document *document, const char *key);
/* Times are in nanoseconds. */
double figure_at(const struct document *document, const char *key, size_t row, const char *heading);
double figure_of(const struct document *document, const char *key, const char *name, const char *column);
double figure_sum(const struct document *document, const char *key, const char *column);
