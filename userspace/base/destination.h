/* The file behind an output: unbuffered, and without a name until it is committed.
 *
 * The path "-" is standard output. A link in any part of a path is followed only if place_trusts() its owner. Under
 * sudo a new file belongs to the user who called. Every error starts with "cannot write PATH". */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

struct destination;

/* Finds what would make destination_open() fail. It leaves no file, and opens no pipe or device. */
MUST_USE struct error *destination_check(const char *path);
bool destination_is_stream(const char *path); /* a pipe, a terminal or the like, which can stall */
MUST_USE struct error *destination_open(const char *path, bool is_private, struct destination **out);
MUST_USE struct error *destination_write(struct destination *destination, const void *bytes, size_t size);
MUST_USE struct error *destination_commit(struct destination *destination);
/* Removes a file that was not committed. */
void destination_destroy(struct destination *destination);
