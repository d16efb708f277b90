/* What stands above a flame graph: its title, the facts of the recording, and notes. */
#pragma once

#include "flame/model.h"

struct fact {
	char *figure, *words; /* "99", "Hz" */
};

struct heading {
	const char *title;
	struct VEC(struct fact) facts;
	struct string_vec notes;
};

#define AUTO_HEADING CLEANUP(heading_deinit) struct heading

/* `title` may be NULL. The heading borrows from it and from the model's profile. */
struct heading heading_init(const struct model *model, const char *title);
void heading_deinit(struct heading *heading);

/* "1.20 s", "≥ 12". With `named`, a plain count says what it counts: "12 samples". The caller frees it. */
char *heading_value(const struct model_metric *metric, double value, bool named);
