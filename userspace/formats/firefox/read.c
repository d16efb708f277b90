/* The Firefox Profiler's processed format: ours, samply's, and what the profiler itself saves. */
#include "base/clock.h"
#include "formats/firefox/categories.h"
#include "formats/tracks/tracks.h"

#include <math.h>

#define AGAIN ": export the profile again"

/* Libraries were each thread's own before the first. */
enum { OLDEST_VERSION = 41, NEWEST_VERSION = 75 };
/* Later versions have flags where earlier ones have nulls. */
enum { FRAME_INLINED = 1, FRAME_HAS_LIBRARY = 2, FRAME_HAS_CATEGORY = 4, FRAME_HAS_LINE = 16 };
enum { FUNCTION_HAS_RESOURCE = 4, FUNCTION_HAS_SOURCE = 8, FUNCTION_HAS_LINE = 16, FUNCTION_HAS_COLUMN = 32 };

enum column {
	STACK_FRAME,
	STACK_PREFIX,
	STACK_PREFIX_OFFSET,
	FRAME_FUNCTION,
	FRAME_LINE,
	FRAME_CATEGORY,
	FRAME_INLINE_DEPTH,
	FRAME_LIBRARY,
	FRAME_FLAGS,
	FUNCTION_NAME,
	FUNCTION_RESOURCE,
	FUNCTION_SOURCE,
	FUNCTION_FILE,
	FUNCTION_LINE,
	FUNCTION_COLUMN,
	FUNCTION_FLAGS,
	RESOURCE_LIBRARY,
	SOURCE_FILE,
	SAMPLE_STACK,
	SAMPLE_TIME,
	SAMPLE_TIME_DELTA,
	SAMPLE_WEIGHT,
	COLUMN_COUNT,
};

/* A thread, or "shared". Which of the two has a table depends on the version. */
struct part {
	struct double_vec columns[COLUMN_COUNT];
	struct u32_vec strings;
	string_id text, name, process, pid, tid, weight_type;
	struct track_rows rows;
};

struct library {
	string_id path, name, build_id;
};

struct firefox {
	struct reading *reading;
	double version, interval, start_time;
	string_id product, category_name, time_unit;
	struct u32_vec categories;
	struct library library;
	struct VEC(struct library) libraries;
	struct part shared, thread;
	struct VEC(struct part) threads;
	struct tracks tracks;
	bool is_timed;
};

static bool recognizes(const struct source *source)
{
	return json_starts_with_key(source, "preprocessedProfileVersion");
}

static struct error *add_string(struct reading *reading, void *base)
{
	struct part *part = base;

	vec_push(&part->strings, part->text);
	return NULL;
}

static struct error *add_thread(struct reading *reading, void *base)
{
	struct firefox *firefox = base;

	if (firefox->threads.len * sizeof(struct part) > LIMIT_PACKING_RATIO_FROM + reading->source.size * 4)
		return error_new("its threads are empty" AGAIN);
	vec_push(&firefox->threads, firefox->thread);
	firefox->thread = (struct part){ 0 };
	return NULL;
}

static struct error *add_library(struct reading *reading, void *base)
{
	struct firefox *firefox = base;

	vec_push(&firefox->libraries, firefox->library);
	firefox->library = (struct library){ 0 };
	return NULL;
}

static struct error *add_category(struct reading *reading, void *base)
{
	struct firefox *firefox = base;

	vec_push(&firefox->categories, firefox->category_name);
	firefox->category_name = 0;
	return NULL;
}

static struct error *check_version(struct reading *reading, void *base)
{
	double version = ((struct firefox *)base)->version;

	if (version < OLDEST_VERSION || version > NEWEST_VERSION)
		return error_new("it has version %g of the Firefox Profiler's format, and this flametap reads %d to %d",
				 version, OLDEST_VERSION, NEWEST_VERSION);
	return NULL;
}

#define PART(field) offsetof(struct part, field)
#define AT(field) offsetof(struct firefox, field)
// clang-format off
#define COLUMN(key, column) { key, JSON_NUMBERS, PART(columns[column]), .is_loose = true }
#define OBJECT(key, ...) { key, JSON_OBJECT, 0, (const struct json_rule[]){ __VA_ARGS__, { 0 } } }
// clang-format on

static const struct json_rule string_rule = { NULL, JSON_STRING, PART(text), .after = add_string };

static const struct json_rule part_rules[] = {
	OBJECT("stackTable", COLUMN("frame", STACK_FRAME), COLUMN("prefix", STACK_PREFIX),
	       COLUMN("prefixOffset", STACK_PREFIX_OFFSET)),
	OBJECT("frameTable", COLUMN("func", FRAME_FUNCTION), COLUMN("line", FRAME_LINE),
	       COLUMN("category", FRAME_CATEGORY), COLUMN("inlineDepth", FRAME_INLINE_DEPTH),
	       COLUMN("lib", FRAME_LIBRARY), COLUMN("flags", FRAME_FLAGS)),
	OBJECT("funcTable", COLUMN("name", FUNCTION_NAME), COLUMN("resource", FUNCTION_RESOURCE),
	       COLUMN("source", FUNCTION_SOURCE), COLUMN("fileName", FUNCTION_FILE),
	       COLUMN("lineNumber", FUNCTION_LINE), COLUMN("columnNumber", FUNCTION_COLUMN),
	       COLUMN("flags", FUNCTION_FLAGS)),
	OBJECT("resourceTable", COLUMN("lib", RESOURCE_LIBRARY)),
	OBJECT("sources", COLUMN("filename", SOURCE_FILE)),
	OBJECT("samples", COLUMN("stack", SAMPLE_STACK), COLUMN("time", SAMPLE_TIME),
	       COLUMN("timeDeltas", SAMPLE_TIME_DELTA), COLUMN("weight", SAMPLE_WEIGHT),
	       { "weightType", JSON_STRING, PART(weight_type) }),
	{ "stringArray", JSON_ARRAY, 0, &string_rule },
	{ "name", JSON_STRING, PART(name) },
	{ "processName", JSON_STRING, PART(process) },
	{ "pid", JSON_STRING, PART(pid), .is_loose = true },
	{ "tid", JSON_STRING, PART(tid), .is_loose = true },
	{ "flametap", JSON_OBJECT, PART(rows), track_rules },
	{ 0 },
};

static const struct json_rule library_rules[] = {
	{ "path", JSON_STRING, AT(library.path) },
	{ "name", JSON_STRING, AT(library.name) },
	{ "codeId", JSON_STRING, AT(library.build_id) },
	{ 0 },
};

static const struct json_rule category_rules[] = { { "name", JSON_STRING, AT(category_name) }, { 0 } };

static const struct json_rule rules[] = {
	OBJECT("meta", { "preprocessedProfileVersion", JSON_NUMBER, AT(version), .after = check_version },
	       { "interval", JSON_NUMBER, AT(interval) }, { "startTime", JSON_NUMBER, AT(start_time) },
	       { "product", JSON_STRING, AT(product) },
	       { "categories", JSON_ARRAY, 0, JSON_EACH(0, category_rules, add_category) },
	       OBJECT("sampleUnits", { "time", JSON_STRING, AT(time_unit) })),
	{ "libs", JSON_ARRAY, 0, JSON_EACH(0, library_rules, add_library) },
	{ "shared", JSON_OBJECT, AT(shared), part_rules },
	{ "threads", JSON_ARRAY, 0, JSON_EACH(AT(thread), part_rules, add_thread) },
	OBJECT("flametap", { "timed", JSON_BOOL, AT(is_timed) }, { NULL, JSON_INCLUDE, AT(tracks.info), info_rules }),
	{ 0 },
};

/* -1 for a null, and for a row or column that is not there. */
static double cell(const struct part *part, enum column column, double row)
{
	const struct double_vec *values = &part->columns[column];

	return row >= 0 && row < (double)values->len ? values->items[(size_t)row] : -1;
}

static double flagged_cell(const struct part *part, enum column column, double row, enum column flags, unsigned flag)
{
	return !part->columns[flags].len || json_to_u32(cell(part, flags, row)) & flag ? cell(part, column, row) : -1;
}

static string_id item(const struct u32_vec *strings, double position)
{
	return position >= 0 && position < (double)strings->len ? strings->items[(size_t)position] : 0;
}

static enum frame_kind kind_of(const struct firefox *firefox, const struct frame *frame, double category)
{
	const char *name = profile_string(firefox->reading->profile, item(&firefox->categories, category));

	for (int kind = 0; kind < CATEGORY_COUNT; kind++) {
		if (strcmp(name, firefox_categories[kind].name) == 0)
			return kind == CATEGORY_WAITING ? FRAME_MARKER : kind;
	}
	return reading_guess_kind(firefox->reading->profile, frame);
}

static struct error *add_frame(struct firefox *firefox, const struct part *part, double row, uint32_t *number)
{
	const struct u32_vec *strings = firefox->shared.strings.len ? &firefox->shared.strings : &part->strings;
	double function = cell(part, FRAME_FUNCTION, row);
	double name = cell(part, FUNCTION_NAME, function);

	if (name < 0 || name >= (double)strings->len)
		return error_new("frame %g has no function with a name" AGAIN, row);
	double source = flagged_cell(part, FUNCTION_SOURCE, function, FUNCTION_FLAGS, FUNCTION_HAS_SOURCE);
	double resource = flagged_cell(part, FUNCTION_RESOURCE, function, FUNCTION_FLAGS, FUNCTION_HAS_RESOURCE);
	double library = fmax(cell(part, RESOURCE_LIBRARY, resource),
			      flagged_cell(part, FRAME_LIBRARY, row, FRAME_FLAGS, FRAME_HAS_LIBRARY));
	struct frame frame = {
		.name = item(strings, name),
		.file = item(strings,
			     fmax(cell(part, FUNCTION_FILE, function), cell(&firefox->shared, SOURCE_FILE, source))),
		.start_line =
			json_to_u32(flagged_cell(part, FUNCTION_LINE, function, FUNCTION_FLAGS, FUNCTION_HAS_LINE)),
		.start_column =
			json_to_u32(flagged_cell(part, FUNCTION_COLUMN, function, FUNCTION_FLAGS, FUNCTION_HAS_COLUMN)),
		.line = json_to_u32(flagged_cell(part, FRAME_LINE, row, FRAME_FLAGS, FRAME_HAS_LINE)),
		.inlined = cell(part, FRAME_INLINE_DEPTH, row) > 0 ||
			   json_to_u32(cell(part, FRAME_FLAGS, row)) & FRAME_INLINED,
	};

	if (library >= 0 && library < (double)firefox->libraries.len) {
		const struct library *found = &firefox->libraries.items[(size_t)library];

		frame.module = found->path ? found->path : found->name;
		frame.build_id = found->build_id;
	}
	frame.kind = kind_of(firefox, &frame, flagged_cell(part, FRAME_CATEGORY, row, FRAME_FLAGS, FRAME_HAS_CATEGORY));
	*number = profile_add_frame(firefox->reading->profile, &frame);
	return NULL;
}

static struct error *add_paths(struct firefox *firefox, const struct part *part, struct paths *paths)
{
	for (size_t row = 0; row < part->columns[STACK_FRAME].len; row++) {
		double offset = cell(part, STACK_PREFIX_OFFSET, (double)row);
		double parent = offset > 0 ? (double)row - offset : cell(part, STACK_PREFIX, (double)row);
		struct path_node node = { json_to_u32(parent + 1) };

		if (node.parent > row || offset > (double)row)
			return error_new("stack %zu does not come after its prefix" AGAIN, row);
		TRY(add_frame(firefox, part, cell(part, STACK_FRAME, (double)row), &node.frame));
		vec_push(&paths->nodes, node);
	}
	return NULL;
}

static uint32_t id_of(const struct profile *profile, string_id text)
{
	return json_to_u32(floor(strtod(profile_string(profile, text), NULL)));
}

static struct error *add_track(struct firefox *firefox, struct part *part, struct paths *paths)
{
	const struct profile *profile = firefox->reading->profile;
	const char *type = profile_string(profile, part->weight_type);
	const struct double_vec *columns = part->columns;
	size_t count = columns[SAMPLE_STACK].len;
	double time = 0;

	vec_push(&firefox->tracks.list,
		 { { id_of(profile, part->pid), id_of(profile, part->tid), part->process, part->name },
		   .unit = strcmp(type, "tracing-ms") == 0 ? UNIT_NANOSECONDS
			   : strcmp(type, "bytes") == 0	   ? UNIT_BYTES
							   : UNIT_COUNT,
		   .rows = part->rows });
	part->rows = (struct track_rows){ 0 };
	if (columns[SAMPLE_TIME].len + columns[SAMPLE_TIME_DELTA].len != count ||
	    (columns[SAMPLE_WEIGHT].len && columns[SAMPLE_WEIGHT].len != count))
		return error_new("the columns of a thread's samples differ in length" AGAIN);
	struct track *track = &vec_last(&firefox->tracks.list);
	for (size_t row = 0; row < count; row++) {
		double weight = columns[SAMPLE_WEIGHT].len ? columns[SAMPLE_WEIGHT].items[row] : 1;
		struct tick tick = { .weight = weight * (track->unit == UNIT_NANOSECONDS ? NS_PER_MS : 1) };

		time = columns[SAMPLE_TIME].len ? cell(part, SAMPLE_TIME, (double)row)
						: time + cell(part, SAMPLE_TIME_DELTA, (double)row);
		tick.at = track_time(time * NS_PER_MS);
		if (weight < 0)
			return error_new(
				"it is a comparison, with negative weights: give the profiles to 'flametap diff'");
		TRY(paths_stack(firefox->reading, paths, json_to_u32(columns[SAMPLE_STACK].items[row] + 1),
				firefox->tracks.info.version >= 1, &tick.sample));
		if (weight > 0)
			vec_push(&track->ticks, tick);
	}
	return NULL;
}

static void part_deinit(struct part *part)
{
	for (int column = 0; column < COLUMN_COUNT; column++)
		vec_free(&part->columns[column]);
	vec_free(&part->strings);
	track_rows_deinit(&part->rows);
}

static void firefox_deinit(struct firefox *firefox)
{
	vec_each (part, &firefox->threads)
		part_deinit(part);
	part_deinit(&firefox->shared);
	part_deinit(&firefox->thread);
	vec_free(&firefox->threads);
	vec_free(&firefox->categories);
	vec_free(&firefox->libraries);
	tracks_deinit(&firefox->tracks);
}

static struct error *read_firefox(struct reading *reading)
{
	CLEANUP(firefox_deinit) struct firefox firefox = { reading };
	CLEANUP(paths_deinit) struct paths shared = { 0 };
	struct profile *profile = reading->profile;

	TRY(json_read_source(reading, rules, &firefox));
	if (!firefox.threads.len)
		return error_new("it has no \"threads\"" AGAIN);
	TRY(add_paths(&firefox, &firefox.shared, &shared));
	vec_each (part, &firefox.threads) {
		CLEANUP(paths_deinit) struct paths own = { 0 };

		TRY(add_paths(&firefox, part, &own));
		TRY(add_track(&firefox, part, own.nodes.len ? &own : &shared));
	}
	bool is_ours = firefox.tracks.info.version >= 1;
	firefox.tracks.is_timed =
		is_ours ? firefox.is_timed : strcmp(profile_string(profile, firefox.time_unit), "bytes") != 0;
	if (!is_ours && firefox.tracks.is_timed)
		firefox.tracks.period = firefox.interval * NS_PER_MS;
	profile->info.target = firefox.product;
	profile->info.start_time = track_time(firefox.start_time * NS_PER_MS);
	return tracks_enter(reading, &firefox.tracks, &shared);
}

const struct reader firefox_reader = { recognizes, read_firefox };
