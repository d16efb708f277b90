#include "formats/read.h"

#include "formats/input/json_reader.h"
#include "formats/input/reading.h"

/* The first that recognizes a file reads it, so the loosest comes last. */
static const struct reader *const readers[] = {
	&firefox_reader, &trace_reader, &speedscope_reader, &cpuprofile_reader,
	&otlp_reader,	 &pprof_reader, &perf_reader,	    &folded_reader,
};

#define KNOWN_FORMATS "give one of the formats that 'flametap convert --help' lists"
#define JSON_ARRAY_MESSAGE "it is a JSON array with no trace events, and not a profile: " KNOWN_FORMATS
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

/* Files that are taken for profiles, by their first bytes. */
static const struct {
	const char *magic;
	size_t size;
	const char *message;
} strangers[] = {
	{ MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0"),
	  "it is the legacy binary CPU profile, not protobuf: convert it with 'go tool pprof -proto PROGRAM FILE'" },
	{ MAGIC("heap profile:"),
	  "it is the legacy text heap profile, not protobuf: convert it with 'go tool pprof -proto PROGRAM FILE'" },
	{ MAGIC("<?xml"), "it is an SVG picture or other XML, not a profile: give the file that it was drawn from" },
	{ MAGIC("<svg"), "it is an SVG picture, not a profile: give the file that it was drawn from" },
	{ MAGIC("<!DOCTYPE"), "it is a web page or a picture, not a profile: give the file that it was made from" },
	{ MAGIC("<!doctype"), "it is a web page, not a profile: give the file that it was made from" },
	{ MAGIC("<html"), "it is a web page, not a profile: give the file that it was made from" },
	{ MAGIC("```"), "it starts with a Markdown code fence: remove the lines of backquotes" },
	{ MAGIC("[{"), JSON_ARRAY_MESSAGE },
	{ MAGIC("[[["), JSON_ARRAY_MESSAGE },
	{ MAGIC("[\n"), JSON_ARRAY_MESSAGE },
	{ MAGIC("[\r"), JSON_ARRAY_MESSAGE },
	{ MAGIC("\177ELF"), "it is a program, not a profile: make one with 'flametap record -- PROGRAM'" },
	{ MAGIC("FLR\0"), "it is a Java Flight Recorder file: convert it to folded stacks or pprof, as jfrconv does" },
	{ MAGIC("PK\3\4"), "it is a zip archive: unpack it first" },
	{ MAGIC("\3757zXZ"), "it is packed with xz, not gzip: use 'xzcat FILE | flametap report -'" },
	{ MAGIC("\x28\xb5\x2f\xfd"), "it is packed with zstd, not gzip: use 'zstdcat FILE | flametap report -'" },
	{ MAGIC("\x1f\x8b"), "it is packed with gzip twice: use 'zcat FILE | flametap report -'" },
};

static struct error *refuse_stranger(const struct source *source)
{
	struct text_span start = source_peek(source);

	if (trace_reader.recognizes(source))
		return NULL;
	for (size_t i = 0; i < ARRAY_LEN(strangers); i++) {
		if (start.size >= strangers[i].size && memcmp(start.bytes, strangers[i].magic, strangers[i].size) == 0)
			return error_new("%s", strangers[i].message);
	}
	if (json_starts_with_key(source, "stackwalk") && !firefox_reader.recognizes(source))
		return error_new("it is a Gecko profile: open it in the Firefox Profiler, and download it from there");
	if (json_starts_with_key(source, "resourceProfiles"))
		return error_new(
			"it is OTLP as JSON, not protobuf: give the Collector's file exporter 'format: proto'");
	if (json_starts_with_key(source, "landmark_id"))
		return error_new("it is a landmarks graph, which flametap only writes: " KNOWN_FORMATS);
	return NULL;
}

static struct error *refuse_unknown(struct reading *reading)
{
	struct text_span rest = source_peek(&reading->source);
	struct text_span line = { 0 };
	size_t number = 1;

	if (memchr(rest.bytes, 0, rest.size))
		return error_new("it is binary data of an unknown kind: " KNOWN_FORMATS);
	if (json_starts_with_key(&reading->source, NULL)) {
		TRY(json_read_source(reading, (const struct json_rule[]){ { 0 } }, reading));
		return error_new("it is JSON of an unknown kind: " KNOWN_FORMATS);
	}
	for (; source_peek_line(&reading->source, &rest, &line); number++) {
		if (line.size && *line.bytes != '#')
			break;
	}
	if (!rest.size && reading->source.ended && (!line.size || *line.bytes == '#'))
		return error_new(
			"it is empty, or has only comments: check that the profiler took samples and finished");
	return error_new("line %zu: its format is unknown: " KNOWN_FORMATS, number);
}

static struct error *read_any(struct reading *reading)
{
	const struct reader *other = reading->request->other_reader;

	if (other && other->recognizes(&reading->source))
		return other->read(reading);
	TRY(refuse_stranger(&reading->source));
	for (size_t i = 0; i < ARRAY_LEN(readers); i++) {
		if (readers[i]->recognizes(&reading->source))
			return readers[i]->read(reading);
	}
	return refuse_unknown(reading);
}

/* A pprof file that is the difference of two has negative values, for which no view has a meaning. */
static void drop_negative_values(struct reading *reading)
{
	size_t count = 0;

	vec_each (value, &reading->profile->values) {
		count += *value < 0;
		*value = *value < 0 ? 0 : *value;
	}
	if (!count)
		return;
	reading_warn(reading, "%zu negative values count as 0: to compare two profiles, use 'flametap diff'", count);
	profile_add_once(reading->profile, &reading->profile->info.notes, "Negative values were counted as 0.");
}

struct error *read_profile(FILE *file, const struct read_request *request, struct profile **out)
{
	AUTO(profile) profile = profile_create();
	struct reading reading = { .profile = profile, .request = request };

	source_init(&reading.source, file);
	struct error *error = reading.source.error ? NULL : read_any(&reading);
	/* What a reader made of a stream that broke off is of no interest. */
	if (reading.source.error) {
		error_destroy(error);
		error = TAKE(reading.source.error);
	}
	source_deinit(&reading.source);
	if (error)
		return error;
	drop_negative_values(&reading);
	*out = TAKE(profile);
	return NULL;
}
