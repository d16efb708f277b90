/* Reads a file that may be gzip. zlib's gzread() cannot tell how much of a pipe it took, which the limits need. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct unpacker;

struct unpacker *unpacker_create(FILE *file);
void unpacker_destroy(struct unpacker *unpacker);
/* Sets `*got`, also after an error. It is less than `size` only then, and at the end. */
MUST_USE struct error *unpacker_read(struct unpacker *unpacker, char *bytes, size_t size, size_t *got);
