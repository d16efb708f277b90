/* The Firefox Profiler's processed format. Its tables are objects with one array for each column. */
#include "base/clock.h"
#include "base/version.h"
#include "formats/firefox/categories.h"
#include "formats/format.h"
#include "formats/info/info.h"
#include "formats/tracks/schedule.h"
#include "profile/functions.h"
#include "profile/metrics.h"

#include <ctype.h>
#include <math.h>

/* It upgrades older versions as it loads them. */
enum { PROCESSED_VERSION = 66, GECKO_VERSION = 33 };
/* A sample counts only in a range that holds its moment, so a wait is cut into pieces: so many for the whole axis. */
enum { WAIT_PIECES = 500 };
enum { RESOURCE_LIBRARY = 1, PHASE_INTERVAL = 1, BREAKPAD_BYTES = 16 };

/* In these rows, a reference is the other row's number plus 1, or 0 for none. */
struct library {
	string_id module, build_id;
	uint32_t name;
};

struct function {
	uint32_t name, library, source, line, column, is_script;
};

struct native_symbol {
	uint32_t library, name;
};

struct place {
	uint32_t function, line, category, inline_depth, symbol;
};

struct writing {
	const struct profile *profile;
	struct schedule schedule;
	struct json json;
	struct interner strings;
	struct table libraries, sources, functions, symbols, places, nodes;
	uint32_t *node_of_stack;
	double piece; /* nanoseconds */
};

#define ROW(writing, table, type, number) ((const type *)table_key(&(writing)->table, number))

/* Writes `statement`, which gives one value, for each `row` below `count`. */
#define COLUMN(key, count, statement)                                                                                  \
	do {                                                                                                           \
		json_break(json);                                                                                      \
		json_open(json, key, '[');                                                                             \
		for (size_t row = 0; row < (count); row++)                                                             \
			statement;                                                                                     \
		json_close(json, ']');                                                                                 \
	} while (0)

static void write_raw(struct json *json, const char *key, const char *text)
{
	json_key(json, key);
	output_text(json->out, text);
}

static void write_constant(struct json *json, const char *key, size_t count, const char *text)
{
	COLUMN(key, count, write_raw(json, NULL, text));
}

/* `absent` if the value is 0, and otherwise the value less `base`. */
static void write_optional(struct json *json, uint32_t value, uint32_t base, const char *absent)
{
	if (value)
		json_uint(json, NULL, value - base);
	else
		write_raw(json, NULL, absent);
}

static void close_table(struct json *json, size_t length)
{
	json_uint(json, "length", length);
	json_close(json, '}');
}

static uint32_t add_string(struct writing *writing, string_id id)
{
	return interner_add_string(&writing->strings, profile_string(writing->profile, id));
}

static uint32_t add_library(struct writing *writing, const struct frame *frame)
{
	const char *name = basename(profile_string(writing->profile, frame->module));
	struct library library = { frame->module, frame->build_id, interner_add_string(&writing->strings, name) };

	return table_insert(&writing->libraries, &library, NULL) + 1;
}

/* A frame is shown as inlined only if it names the symbol that it was inlined into. */
static uint32_t add_place(struct writing *writing, uint32_t number, uint32_t outer, uint32_t inline_depth)
{
	const struct frame *frame = profile_frame(writing->profile, number);
	uint32_t file = add_string(writing, frame->file);
	struct function function = {
		.name = add_string(writing, frame->name),
		.library = frame->module || frame->build_id ? add_library(writing, frame) : 0,
		.source = file ? table_insert(&writing->sources, &file, NULL) + 1 : 0,
		.line = frame->start_line,
		.column = frame->start_column,
		.is_script = frame->kind == FRAME_JIT || frame->kind == FRAME_INTERPRETED,
	};
	bool is_wait = frame->kind == FRAME_MARKER && profile_frame_is_wait(writing->profile, number);
	struct place place = { table_insert(&writing->functions, &function, NULL), frame->line,
			       is_wait ? CATEGORY_WAITING : frame->kind, inline_depth };

	if (inline_depth) {
		const struct frame *host = profile_frame(writing->profile, outer);
		struct native_symbol symbol = { add_library(writing, host), add_string(writing, host->name) };

		place.symbol = table_insert(&writing->symbols, &symbol, NULL) + 1;
	}
	return table_insert(&writing->places, &place, NULL);
}

static void add_stack(struct writing *writing, uint32_t number)
{
	struct stack stack = profile_stack(writing->profile, number);
	struct path_node node = { 0 };
	uint32_t outer = 0;
	uint32_t depth = 0;

	if (writing->node_of_stack[number])
		return;
	for (size_t level = 0; level < stack.depth; level++) {
		bool is_inlined = profile_frame(writing->profile, stack.frames[level])->inlined;

		depth = is_inlined ? depth + (depth < UINT8_MAX) : 0;
		outer = is_inlined && level ? outer : stack.frames[level];
		node.frame = add_place(writing, stack.frames[level], outer, depth);
		node.parent = table_insert(&writing->nodes, &node, NULL) + 1;
	}
	writing->node_of_stack[number] = node.parent;
}

/* The frame that says why the sample waited, or NULL. */
static const struct frame *wait_of(const struct writing *writing, const struct tick *tick)
{
	const struct profile *profile = writing->profile;
	struct stack stack = profile_stack(profile, profile_sample(profile, tick->sample)->stack);

	if (!writing->schedule.is_timed || writing->schedule.unit != UNIT_NANOSECONDS || !stack.depth ||
	    !profile_frame_is_wait(profile, stack.frames[stack.depth - 1]))
		return NULL;
	return profile_frame(profile, stack.frames[stack.depth - 1]);
}

static uint32_t node_of(const struct writing *writing, const struct tick *tick)
{
	return writing->node_of_stack[profile_sample(writing->profile, tick->sample)->stack];
}

static void write_fact(struct json *json, const char *label, const char *value)
{
	if (!*value)
		return;
	json_open(json, NULL, '{');
	json_string(json, "label", label);
	json_string(json, "format", "string");
	json_string(json, "value", value);
	json_close(json, '}');
}

static void write_facts(struct writing *writing)
{
	const struct profile *profile = writing->profile;
	struct json *json = &writing->json;

	json_open(json, "extra", '[');
	json_open(json, NULL, '{');
	json_string(json, "label", "flametap");
	json_open(json, "entries", '[');
	write_fact(json, "Weight", metric_name(profile, writing->schedule.metric));
	write_fact(json, "Mode", profile_string(profile, profile->info.mode));
	write_fact(json, "Host", profile_string(profile, profile->info.host));
	write_fact(json, "Note", writing->schedule.is_timed ? "" : SCHEDULE_UNTIMED);
	vec_each (note, &profile->info.notes)
		write_fact(json, "Note", profile_string(profile, *note));
	json_close(json, ']');
	json_close(json, '}');
	json_close(json, ']');
}

static double interval_of(const struct writing *writing)
{
	double period = writing->profile->info.period;

	return writing->schedule.unit == UNIT_NANOSECONDS && period >= 1 ? period : NS_PER_MS;
}

static void write_meta(struct writing *writing, const char *title)
{
	const struct profile *profile = writing->profile;
	const struct profile_info *info = &profile->info;
	struct json *json = &writing->json;
	AUTO_FREE char *product = mem_printf("%s%s",
					     title	    ? title
					     : info->target ? profile_string(profile, info->target)
							    : "flametap",
					     writing->schedule.is_timed ? "" : " (no timeline)");

	json_open(json, "meta", '{');
	json_uint(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_uint(json, "version", GECKO_VERSION);
	json_string(json, "product", product);
	json_string(json, "importedFrom", "flametap " FLAMETAP_VERSION);
	json_string_if_any(json, "oscpu", profile_string(profile, info->kernel));
	json_number(json, "interval", interval_of(writing) / NS_PER_MS);
	json_number(json, "startTime", (double)info->start_time / NS_PER_MS);
	write_raw(json, "processType",
		  "0,\"stackwalk\":1,\"symbolicated\":true,\"symbolicationNotSupported\":true,"
		  "\"sourceCodeIsNotOnSearchfox\":true,\"keepProfileThreadOrder\":true,\"initialSelectedThreads\":[0]");
	write_raw(json, "sampleUnits", "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	write_raw(json, "markerSchema",
		  "[{\"name\":\"Wait\",\"display\":[\"marker-chart\",\"marker-table\"],\"fields\":[]}]");
	json_open(json, "categories", '[');
	for (size_t i = 0; i < CATEGORY_COUNT; i++) {
		json_open(json, NULL, '{');
		json_string(json, "name", firefox_categories[i].name);
		json_string(json, "color", firefox_categories[i].colour);
		write_raw(json, "subcategories", "[\"Other\"]");
		json_close(json, '}');
	}
	json_close(json, ']');
	write_facts(writing);
	json_close(json, '}');
}

/* Symbol servers know a file by the start of its build ID, read as a GUID, and then a 0. */
static void write_breakpad_id(struct json *json, const char *build_id)
{
	static const uint8_t order[BREAKPAD_BYTES] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	char id[2 * BREAKPAD_BYTES + 2] = "";
	size_t size = strlen(build_id);

	for (size_t i = 0; i + 1 < sizeof(id); i++) {
		size_t from = i / 2 < BREAKPAD_BYTES ? order[i / 2] * 2U + i % 2 : size;

		id[i] = (char)(from < size ? toupper((unsigned char)build_id[from]) : '0');
	}
	json_string(json, "breakpadId", size ? id : "");
}

static void write_library(struct writing *writing, const struct library *library)
{
	struct json *json = &writing->json;
	const char *path = profile_string(writing->profile, library->module);

	json_open(json, NULL, '{');
	json_string(json, "arch", "");
	json_string(json, "name", basename(path));
	json_string(json, "path", path);
	json_string(json, "debugName", basename(path));
	json_string(json, "debugPath", path);
	write_breakpad_id(json, profile_string(writing->profile, library->build_id));
	json_string(json, "codeId", profile_string(writing->profile, library->build_id));
	json_close(json, '}');
}

static void write_stacks_and_frames(struct writing *writing)
{
	struct json *json = &writing->json;
	const struct path_node *nodes = (const void *)writing->nodes.keys;
	const struct place *places = (const void *)writing->places.keys;
	size_t count = writing->nodes.len;

	json_open(json, "stackTable", '{');
	COLUMN("frame", count, json_uint(json, NULL, nodes[row].frame));
	COLUMN("prefixOffset", count, json_uint(json, NULL, nodes[row].parent ? row + 1 - nodes[row].parent : 0));
	close_table(json, count);
	count = writing->places.len;
	json_open(json, "frameTable", '{');
	COLUMN("func", count, json_uint(json, NULL, places[row].function));
	COLUMN("line", count, write_optional(json, places[row].line, 0, "null"));
	COLUMN("category", count, json_uint(json, NULL, places[row].category));
	COLUMN("inlineDepth", count, json_uint(json, NULL, places[row].inline_depth));
	COLUMN("nativeSymbol", count, write_optional(json, places[row].symbol, 1, "null"));
	write_constant(json, "address", count, "-1");
	write_constant(json, "subcategory", count, "0");
	write_constant(json, "innerWindowID", count, "0");
	write_constant(json, "column", count, "null");
	write_constant(json, "originalLocation", count, "null");
	close_table(json, count);
}

static void write_functions(struct writing *writing)
{
	struct json *json = &writing->json;
	const struct function *functions = (const void *)writing->functions.keys;
	size_t count = writing->functions.len;

	json_open(json, "funcTable", '{');
	COLUMN("name", count, json_uint(json, NULL, functions[row].name));
	COLUMN("isJS", count, json_bool(json, NULL, functions[row].is_script));
	COLUMN("resource", count, write_optional(json, functions[row].library, 1, "-1"));
	COLUMN("source", count, write_optional(json, functions[row].source, 1, "null"));
	COLUMN("lineNumber", count, write_optional(json, functions[row].line, 0, "null"));
	COLUMN("columnNumber", count, write_optional(json, functions[row].column, 0, "null"));
	write_constant(json, "relevantForJS", count, "false");
	write_constant(json, "originalLocation", count, "null");
	close_table(json, count);
}

static void write_origins(struct writing *writing)
{
	struct json *json = &writing->json;
	size_t count = writing->libraries.len;

	json_open(json, "resourceTable", '{');
	COLUMN("lib", count, json_uint(json, NULL, row));
	COLUMN("name", count, json_uint(json, NULL, ROW(writing, libraries, struct library, row)->name));
	COLUMN("type", count, json_uint(json, NULL, RESOURCE_LIBRARY));
	write_constant(json, "host", count, "null");
	close_table(json, count);
	count = writing->symbols.len;
	json_open(json, "nativeSymbols", '{');
	COLUMN("libIndex", count, json_uint(json, NULL, ROW(writing, symbols, struct native_symbol, row)->library - 1));
	COLUMN("name", count, json_uint(json, NULL, ROW(writing, symbols, struct native_symbol, row)->name));
	write_constant(json, "address", count, "0");
	write_constant(json, "functionSize", count, "null");
	close_table(json, count);
	count = writing->sources.len;
	json_open(json, "sources", '{');
	COLUMN("filename", count, json_uint(json, NULL, *ROW(writing, sources, uint32_t, row)));
	write_constant(json, "id", count, "null");
	write_constant(json, "startLine", count, "1");
	write_constant(json, "startColumn", count, "1");
	write_constant(json, "sourceMapURL", count, "null");
	write_constant(json, "content", count, "null");
	close_table(json, count);
	write_raw(json, "sourceLocationTable", "{\"source\":[],\"line\":[],\"column\":[],\"length\":0}");
}

static int by_time(const void *left, const void *right)
{
	const struct tick *a = left;
	const struct tick *b = right;

	return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->sample, b->sample);
}

static void write_samples(struct writing *writing, const struct lane *lane)
{
	static const char *const types[] = { "samples", "tracing-ms", "bytes", "samples" };
	const struct schedule *schedule = &writing->schedule;
	bool is_time = schedule->unit == UNIT_NANOSECONDS;
	struct json *json = &writing->json;
	AUTO_VEC struct VEC(struct tick) pieces = { 0 };
	double end = 0;

	vec_each (tick, &lane->ticks) {
		double count = wait_of(writing, tick) ? fmin(ceil(tick->weight / writing->piece), WAIT_PIECES) : 1;
		double start = schedule->is_timed ? (double)tick->at : end;

		for (int i = 0; i < (int)fmax(count, 1); i++)
			vec_push(&pieces, { (uint64_t)fmin(start + tick->weight / fmax(count, 1) * i, 0x1p62),
					    tick->weight / fmax(count, 1), tick->sample });
		end += is_time ? tick->weight : tick->weight * (schedule->unit == UNIT_BYTES ? 1 : NS_PER_MS);
	}
	if (schedule->is_timed)
		vec_sort(&pieces, by_time);
	const struct tick *ticks = pieces.items;
	json_open(json, "samples", '{');
	json_string(json, "weightType", types[schedule->unit]);
	COLUMN("stack", pieces.len, write_optional(json, node_of(writing, &ticks[row]), 1, "null"));
	COLUMN("time", pieces.len, json_number(json, NULL, (double)ticks[row].at / NS_PER_MS));
	COLUMN("weight", pieces.len, json_number(json, NULL, ticks[row].weight / (is_time ? NS_PER_MS : 1)));
	if (is_time && schedule->is_timed)
		COLUMN("threadCPUDelta", pieces.len,
		       json_number(json, NULL, wait_of(writing, &ticks[row]) ? 0 : round(ticks[row].weight)));
	close_table(json, pieces.len);
}

static void write_cause(struct writing *writing, const struct tick *wait)
{
	json_key(&writing->json, NULL);
	output_printf(writing->json.out, "{\"type\":\"Wait\",\"cause\":{\"stack\":%u}}", node_of(writing, wait) - 1);
}

static void write_markers(struct writing *writing, const struct lane *lane)
{
	struct json *json = &writing->json;
	AUTO_VEC struct VEC(struct tick) waits = { 0 };

	vec_each (tick, &lane->ticks) {
		struct tick *last = waits.len ? &vec_last(&waits) : NULL;

		/* A recording counts a long wait in parts. */
		if (last && last->sample == tick->sample && (double)tick->at == (double)last->at + last->weight)
			last->weight += tick->weight;
		else if (wait_of(writing, tick))
			vec_push(&waits, *tick);
	}
	const struct tick *ticks = waits.items;
	json_open(json, "markers", '{');
	COLUMN("name", waits.len, json_uint(json, NULL, add_string(writing, wait_of(writing, &ticks[row])->name)));
	COLUMN("startTime", waits.len, json_number(json, NULL, (double)ticks[row].at / NS_PER_MS));
	COLUMN("endTime", waits.len, json_number(json, NULL, ((double)ticks[row].at + ticks[row].weight) / NS_PER_MS));
	COLUMN("phase", waits.len, json_uint(json, NULL, PHASE_INTERVAL));
	COLUMN("category", waits.len, json_uint(json, NULL, CATEGORY_WAITING));
	COLUMN("data", waits.len, write_cause(writing, &ticks[row]));
	close_table(json, waits.len);
}

/* Its rows are within it, so that they go when a user leaves the thread out of a profile that they share. */
static void write_thread(struct writing *writing, const struct lane *lane)
{
	struct thread thread = schedule_thread(&writing->schedule, lane);
	AUTO_FREE char *pid = mem_printf("%u", thread.pid);
	struct json *json = &writing->json;

	json_open(json, NULL, '{');
	json_string(json, "name", schedule_thread_name(&writing->schedule, lane));
	json_string(json, "processName", schedule_process_name(&writing->schedule, lane));
	json_string(json, "pid", pid);
	json_uint(json, "tid", lane->tid);
	json_bool(json, "isMainThread", lane->tid == thread.pid);
	write_raw(json, "processType",
		  "\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,"
		  "\"unregisterTime\":null,\"pausedRanges\":[]");
	write_samples(writing, lane);
	write_markers(writing, lane);
	json_open(json, "flametap", '{');
	schedule_write_rows(&writing->schedule, lane, writing->node_of_stack, json);
	json_close(json, '}');
	json_close(json, '}');
}

static void write_document(struct writing *writing, const char *title)
{
	struct json *json = &writing->json;

	json_open(json, NULL, '{');
	write_meta(writing, title);
	COLUMN("libs", writing->libraries.len, write_library(writing, ROW(writing, libraries, void, row)));
	COLUMN("threads", writing->schedule.lanes.len, write_thread(writing, &writing->schedule.lanes.items[row]));
	json_open(json, "shared", '{');
	write_stacks_and_frames(writing);
	write_functions(writing);
	write_origins(writing);
	COLUMN("stringArray", interner_count(&writing->strings),
	       json_string(json, NULL, interner_string(&writing->strings, (uint32_t)row)));
	json_close(json, '}');
	json_open(json, "flametap", '{');
	info_write(json, writing->profile);
	json_bool(json, "timed", writing->schedule.is_timed);
	json_close(json, '}');
	json_close(json, '}');
	output_char(json->out, '\n');
}

void firefox_write(const struct profile *profile, const struct write_options *options, struct output *out)
{
	AUTO_FREE uint32_t *node_of_stack = mem_array(interner_count(&profile->stacks), sizeof(*node_of_stack));
	struct writing writing = {
		.profile = profile,
		.schedule = schedule_init(profile, true),
		.json = { out },
		.libraries = TABLE_OF_KEYS(struct library),
		.sources = TABLE_OF_KEYS(uint32_t),
		.functions = TABLE_OF_KEYS(struct function),
		.symbols = TABLE_OF_KEYS(struct native_symbol),
		.places = TABLE_OF_KEYS(struct place),
		.nodes = TABLE_OF_KEYS(struct path_node),
		.node_of_stack = node_of_stack,
	};
	struct table *tables[] = { &writing.libraries, &writing.sources, &writing.functions,
				   &writing.symbols,   &writing.places,	 &writing.nodes };

	writing.piece = fmax(interval_of(&writing), (double)profile->info.duration / WAIT_PIECES);
	for (uint32_t sample = 0; sample < profile->samples.len; sample++)
		add_stack(&writing, profile_sample(profile, sample)->stack);
	write_document(&writing, options->flame.title);
	for (size_t i = 0; i < ARRAY_LEN(tables); i++)
		table_deinit(tables[i]);
	interner_deinit(&writing.strings);
	schedule_deinit(&writing.schedule);
}
