/* The subjects of a table, such as functions or modules: what each is called, and which frames or threads it has. */
#pragma once

#include "profile/functions.h"
#include "report/document.h"

enum subject { BY_FUNCTION, BY_LINE, BY_FILE, BY_MODULE, BY_PROCESS, BY_THREAD };
#define SUBJECT_NAMES "function|line|file|module|process"

/* It all belongs to a document, and refers to the profile's strings. */
struct labels {
	/* `count` of them, and then one for the samples that have no frame at all. */
	const struct label *items;
	size_t count;
	/* One of these is NULL. By function, the numbers are those of `struct functions`; by thread, the threads'. */
	const uint32_t *of_frame, *of_thread;
};

struct labels labels_create(struct document *document, const struct profile *profile, const struct functions *functions,
			    enum subject subject);
/* One that has only a name, which must outlive the document. */
const struct label *label_create(struct document *document, const char *name);
/* "Function", "Module". */
const char *subject_title(enum subject subject);
/* Marks the labels that have `text` as their name or qualified name, or failing that, as a glob for their name.
 * Returns how many there are. `marks` has room for labels->count. */
size_t labels_find(const struct labels *labels, const char *text, bool *marks);
