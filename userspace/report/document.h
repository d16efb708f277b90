/* What a view has to say, before it is given a format: some lines and some tables, which are called sheets here.
 *
 * A sheet's rows are structs of the view's own, and its columns say where in them each value lies. So a view is written
 * once, and every format has the same figures. All text is raw bytes: each renderer encodes it. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* A function, or a line, file, module or process. No string is NULL. */
struct label {
	const char *name;
	const char *location; /* short, for people */
	const char *qualified; /* the name, with the location if another function has that name too */
	const char *module, *file, *kind;
	uint32_t line;
};

/* A chain of calls, root first, or with `weights` the members of a category. */
struct label_list {
	const struct label **labels;
	const double *weights;
	size_t len;
	size_t shown; /* members: how many of them people see */
	double whole; /* members: what their shares are of, or 0 for the document's total */
	bool cut_before, cut_after; /* chains: the stack goes on */
	const char *remark; /* for people, or NULL */
};

enum column_type {
	/* A double. NAN stands for no value. */
	COLUMN_WEIGHT, /* in the document's unit */
	COLUMN_SHARE, /* a weight as a percentage of the document's total, or of the divisor */
	COLUMN_PERCENT,
	COLUMN_CHANGE, /* percentage points */
	COLUMN_WEIGHT_CHANGE,
	COLUMN_TIME, /* nanoseconds */
	COLUMN_MOMENT, /* nanoseconds from the start, which people see as --from takes them */
	COLUMN_BYTES,
	COLUMN_COUNT,
	COLUMN_CALLS, /* 0 stands for none: most functions are called without being counted */
	COLUMN_ID, /* 0 stands for none */
	COLUMN_INDEX,
	/* Others. */
	COLUMN_BAR, /* a double from 0 to 1 */
	COLUMN_FLAG, /* bool */
	COLUMN_TEXT, /* const char *, or NULL */
	COLUMN_NAME, /* const struct label * */
	COLUMN_LOCATION, /* the same; JSON has its parts too */
	COLUMN_CHAIN, /* struct label_list */
	COLUMN_MEMBERS, /* the same */
};

/* What the profile has, or the user asked for. */
enum feature {
	HAS_SAMPLES = 1 << 0,
	SHOW_SAMPLES = 1 << 1, /* they are not the weight itself */
	HAS_TIME = 1 << 2,
	HAS_OTHER_TIME = 1 << 3, /* time is not the weight */
	HAS_CALLS = 1 << 4,
	HAS_BYTES = 1 << 5,
	HAS_SIZES = 1 << 6,
	HAS_WAITS = 1 << 7,
	HAS_TIERS = 1 << 8,
	SHOW_SPLIT = 1 << 9,
	SHOW_DETAIL = 1 << 10, /* the statistics of waits and sizes */
	HAS_UNNAMED = 1 << 11, /* among the top functions */
	HAS_HELD = 1 << 12,
	SHOW_HELD = 1 << 13, /* it is not the weight itself */
};

struct column {
	const char *key; /* in JSON and CSV, or NULL to leave it out of them */
	const char *title; /* in text and Markdown, likewise */
	enum column_type type;
	size_t offset;
	size_t divisor; /* the offset of a double to divide by, or 0 */
	unsigned needs; /* features without which it is in no format */
	unsigned shown_with; /* and those without which it is in JSON and CSV only */
	bool is_sparse; /* most rows have no value, so people see a blank for that, and not a dash */
};

/* Shares of the total from which a row is coloured. */
#define ROW_WARM 0.01F
#define ROW_HOT 0.05F
#define ROW_BURNING 0.2F

/* Every row begins with this. */
struct row {
	const struct label *label;
	const char *remark; /* people see it after the name */
	const char *group; /* people see it as a heading, when it changes; or NULL */
	const char *whereabouts; /* people see it in place of the location; or NULL */
	float heat; /* 0 to 1, for colour */
	uint32_t depth; /* in a tree, from 1 */
};

struct sheet {
	const char *key; /* in JSON and CSV, or NULL to leave it out of them */
	const char *title; /* may be NULL */
	const char *name_title; /* replaces the title of the COLUMN_NAME, or NULL */
	const char *footnote; /* may be NULL */
	const struct column *columns; /* ends with one that has neither key nor title */
	const void *rows;
	size_t row_size, row_count;
	bool single; /* one row, which JSON gives as an object */
	bool aside; /* not what was asked for, so CSV leaves it out */
	bool for_programs; /* text and Markdown leave it out */
};

/* A member of the top-level JSON object. */
struct field {
	const char *key;
	const char *text; /* or NULL for the number */
	double number;
};

struct document {
	enum unit unit;
	double total;
	unsigned features;
	struct VEC(struct field) fields;
	struct string_vec heading; /* lines before the sheets, for people */
	struct VEC(struct sheet) sheets;
	struct string_vec closing; /* and after them */
	struct string_vec notes; /* for people and in JSON */
	struct VEC(void *) owned;
};

#define AUTO_DOCUMENT CLEANUP(document_deinit) struct document

/* A zeroed document is empty. */
void document_deinit(struct document *document);
/* Makes an allocation live as long as the document, and returns it. */
void *document_own(struct document *document, void *allocation);
PRINTF_LIKE(2, 3) const char *document_printf(struct document *document, const char *format, ...);

/* Adds a sheet of the first `count` rows of a vector, which the document takes over. */
#define document_add_sheet(document, vec, count, ...)                                                                  \
	vec_push(&(document)->sheets, { .rows = document_own(document, (vec)->items),                                  \
					.row_size = vec_item_size(vec),                                                \
					.row_count = (count),                                                          \
					__VA_ARGS__ })

static inline const struct row *sheet_row(const struct sheet *sheet, size_t row)
{
	return (const struct row *)((const char *)sheet->rows + row * sheet->row_size);
}

static inline const void *cell_field(const struct column *column, const struct row *row)
{
	return (const char *)row + column->offset;
}

static inline bool column_is_number(const struct column *column)
{
	return column->type < COLUMN_BAR;
}

#define sheet_each_column(column, sheet)                                                                               \
	for (const struct column *column = (sheet)->columns; (column)->key || (column)->title; (column)++)

bool column_is_for_programs(const struct document *document, const struct column *column);
bool column_is_for_people(const struct document *document, const struct column *column);
/* The value of a column of numbers: a share in percent, a time in nanoseconds. NAN if there is none. */
double cell_number(const struct document *document, const struct column *column, const struct row *row);
/* The same with times in seconds, as JSON and CSV have them. */
double cell_number_for_programs(const struct document *document, const struct column *column, const struct row *row);
/* Nanoseconds become seconds. */
double document_weight_for_programs(const struct document *document, double weight);
