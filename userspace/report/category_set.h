/* Named groups of functions, from a user's file or built in. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <stdbool.h>

#define CATEGORY_NONE UINT32_MAX

struct category_set;

/* Reads UTF-8 JSON of the form {"category": ["function", "glob*", ...], ...}. The error gives the line. */
MUST_USE struct error *category_set_parse(const char *json, size_t size, struct category_set **set);
/* With `of_entries`, the same categories list the functions that all of their callees' time belongs to. */
NEVER_NULL struct category_set *category_set_builtin(bool of_entries);
void category_set_destroy(struct category_set *set);
DEFINE_AUTO(category_set)

/* For building a set. A category that exists is added to. With a NULL pattern, it only comes to exist. */
NEVER_NULL struct category_set *category_set_create(void);
void category_set_add(struct category_set *set, const char *category, const char *pattern);

/* Categories are numbered from 0 in the order of the file. */
size_t category_set_count(const struct category_set *set);
const char *category_set_name(const struct category_set *set, uint32_t category);
/* The patterns too, each once. */
size_t category_set_pattern_count(const struct category_set *set);
const char *category_set_pattern(const struct category_set *set, size_t pattern);
/* Sets the mark of every pattern that matches. */
void category_set_mark(const struct category_set *set, const char *function, bool *marks);
/* The first category that lists the name itself, else the first with a glob that matches it, else CATEGORY_NONE. */
uint32_t category_set_match(const struct category_set *set, const char *function);
