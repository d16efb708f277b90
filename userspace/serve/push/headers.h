/* The HTTP headers that a user keeps in a file, since they hold secrets that a command line would show. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdio.h>

struct header {
	char *name, *value;
};
struct headers VEC(struct header);

/* Each line is "Name: value", blank, or a comment that starts with "#". No error shows a value. */
MUST_USE struct error *headers_read(FILE *file, struct headers *headers);
void headers_deinit(struct headers *headers);
