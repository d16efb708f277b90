/* The one table of the formats that flametap writes. It is here because it spans formats/ and flame/. */
#pragma once

#include "formats/format.h"

struct writer {
	const char *name; /* for --format */
	const char *extensions[3]; /* each may also be followed by ".gz" */
	const char *media_type;
	profile_writer *write;
	bool gzipped; /* the format is packed by definition: give its output OUTPUT_GZIP */
	bool is_binary;
	bool keeps_addresses;
	bool has_time_axis;
};

/* These return NULL if there is none. */
const struct writer *writer_by_name(const char *name);
const struct writer *writer_by_path(const char *path);
/* "speedscope (.json), folded (.folded), ...". The caller frees it. */
char *writer_list(void);
