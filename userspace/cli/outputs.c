#include "cli/outputs.h"

#include "base/clock.h"
#include "base/destination.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/symbol_options.h"
#include "cli/writers.h"
#include "flame/flame.h"
#include "formats/read_back.h"
#include "profile/addresses.h"

#include <float.h>

#define AT(field) offsetof(struct output_arguments, field)

/* To the writer, 0 means its default. */
struct error *option_min_width(const struct option_row *row, const char *text, void *field)
{
	double *width = field;

	TRY(option_number(row, text, width));
	*width = *width > 0 ? *width : DBL_MIN;
	return NULL;
}

const struct option_row output_option_rows[] = {
	{ "output", 'o', "FILE", option_strings, AT(paths),
	  "Write FILE, in the format that its extension names: .json (speedscope), .svg, .html, .folded, .pb.gz or "
	  ".pprof, .otlp, .firefox.json, .trace.json, .landmarks.json, each also with .gz. - is standard output. May "
	  "be "
	  "repeated." },
	{ "format", 0, "NAME", option_string, AT(format),
	  "The format for -o - or another extension: speedscope, svg, html, folded, pprof, otlp, firefox, trace or "
	  "landmarks." },
	{ "compact", 0, NULL, option_flag, AT(write.compact),
	  "In speedscope's file, one entry for each distinct stack, not for each sample." },
	{ "annotate", 0, NULL, option_flag, AT(write.annotate),
	  "In folded stacks, mark kernel, JIT and inlined frames with _[k], _[j] and _[i]." },
	{ "title", 0, "TEXT", option_string, AT(write.flame.title), "The title of the flame graph." },
	{ "with-source", 0, NULL, option_flag, AT(with_source),
	  "In the HTML page, embed the source lines of the hot functions, each with its share." },
	{ "source-dir", 0, "DIR", option_strings, AT(source.source_dirs),
	  "With --with-source: look for source files in DIR first; may be repeated." },
	{ "icicle", 0, NULL, option_flag, AT(write.flame.icicle), "Put the flame graph's root at the top." },
	{ "invert", 0, NULL, option_flag, AT(write.flame.invert),
	  "In the flame graph, merge stacks from their leaves." },
	{ "min-width", 0, "PIXELS", option_min_width, AT(write.flame.min_width),
	  "In the flame graph, leave out frames narrower than this; 0 draws them all (default: 0.1, more if the SVG "
	  "would "
	  "pass 5 MB)." },
	{ 0 },
};

static bool is_stdout(const char *path)
{
	return strcmp(path, "-") == 0;
}

bool outputs_use_stdout(const struct output_arguments *arguments)
{
	vec_each (path, &arguments->paths) {
		if (is_stdout(*path))
			return true;
	}
	return false;
}

/* --format is for the outputs whose names tell nothing. Only if there is none does it overrule extensions. */
static const struct writer *choose_writer(const struct output_arguments *arguments, const char *path)
{
	const struct writer *by_path = writer_by_path(path);

	if (!arguments->format)
		return by_path;
	vec_each (other, &arguments->paths) {
		if (by_path && !writer_by_path(*other))
			return by_path;
	}
	return writer_by_name(arguments->format);
}

static struct error *check_format(const struct output_arguments *arguments, const char *path)
{
	const struct writer *writer = choose_writer(arguments, path);
	AUTO_FREE char *list = writer_list();

	if (arguments->format && !writer_by_name(arguments->format))
		return error_new("unknown format '%s': the formats are %s", arguments->format, list);
	if (!writer && is_stdout(path))
		return error_new("cannot write to standard output without --format: the formats are %s", list);
	if (!writer)
		return error_new("cannot write %s: its extension names no format: use --format or one of %s", path,
				 list);
	if (writer->is_binary && is_stdout(path) && isatty(STDOUT_FILENO))
		return error_new("cannot write %s to a terminal: redirect it, or name a file with -o", writer->name);
	return NULL;
}

static bool embeds_source(const struct output_arguments *arguments, const struct writer *writer)
{
	return arguments->with_source && writer->write == flame_write_html;
}

struct error *outputs_check(const struct output_arguments *arguments)
{
	size_t to_stdout = 0;
	bool has_page = false;

	vec_each (path, &arguments->paths) {
		TRY(check_format(arguments, *path));
		TRY(destination_check(*path));
		to_stdout += is_stdout(*path);
		has_page |= embeds_source(arguments, choose_writer(arguments, *path));
	}
	if (arguments->with_source && !has_page)
		return error_new("--with-source goes with an HTML page: add -o FILE.html");
	if (arguments->source.source_dirs.len && !arguments->with_source)
		return error_new("--source-dir goes with --with-source");
	TRY(source_options_check(&arguments->source));
	return to_stdout > 1 ? error_new("cannot write to standard output twice: give -o - once") : NULL;
}

bool outputs_keep_addresses(const struct output_arguments *arguments)
{
	vec_each (path, &arguments->paths) {
		if (choose_writer(arguments, *path)->keeps_addresses)
			return true;
	}
	return arguments->with_source;
}

bool outputs_have_time_axis(const struct output_arguments *arguments)
{
	vec_each (path, &arguments->paths) {
		if (choose_writer(arguments, *path)->has_time_axis)
			return true;
	}
	return false;
}

static struct error *write_file(const struct writer *writer, const char *path, unsigned flags,
				const struct profile *profile, const struct write_options *options)
{
	struct output *out;

	if (writer->gzipped || text_ends_with(path, ".gz"))
		flags |= OUTPUT_GZIP;
	TRY(output_open(path, flags, &out));
	AUTO(profile)
	merged = !writer->keeps_addresses && profile_has_addresses(profile) ? profile_without_addresses(profile, NULL)
									    : NULL;
	writer->write(merged ? merged : profile, options, out);
	return output_finish(out);
}

static void find_source(const struct output_arguments *arguments, const struct profile *profile,
			struct listings *listings)
{
	const struct symbol_options none = { 0 };
	struct annotate_options options = { arguments->source.source_dirs, .is_for_others = true };
	const struct code_listing *lacking = NULL;
	size_t found = 0;

	annotate_hottest(profile, &options, arguments->symbols ? arguments->symbols : &none, listings);
	vec_each (listing, &listings->list) {
		found += listing->path != NULL;
		lacking =
			listing->path || (lacking && lacking->weight.self >= listing->weight.self) ? lacking : listing;
	}
	if (!listings->list.len)
		notice("no source is embedded: the profile names no source file of a hot function");
	else if (lacking)
		notice("the source of %zu of %zu hot functions is embedded; not of %s: %s", found, listings->list.len,
		       lacking->name, lacking->lines_problem ? lacking->lines_problem : vec_last(&lacking->notes));
}

static struct error *write_output(const struct output_arguments *arguments, const char *path,
				  const struct profile *profile, bool is_precious)
{
	const struct writer *writer = choose_writer(arguments, path);
	struct write_options options = arguments->write;
	AUTO_LISTINGS listings = { 0 };

	TRY(check_format(arguments, path));
	if (!is_precious)
		TRY(error_wrap(read_back_check(profile, writer->write, &arguments->write), "cannot write %s", path));
	if (embeds_source(arguments, writer)) {
		find_source(arguments, profile, &listings);
		options.listings = &listings;
	}
	TRY(write_file(writer, path, 0, profile, &options));
	if (!is_stdout(path))
		notice("wrote %s", path);
	if (writer->has_time_axis && !profile->timeline.len && profile->samples.len)
		notice("there is no timeline, so the stacks of each thread lie end to end: --timeline records one");
	if (writer->write == speedscope_write && !arguments->write.compact && speedscope_must_compact(profile))
		notice("there are more than %s samples, or very deep ones, so speedscope's file has one entry for each "
		       "distinct stack",
		       text_count(SPEEDSCOPE_MAX_ENTRIES).text);
	return NULL;
}

/* The disk that is full may hold one of these folders too. The file is as small as it can be, and reads back whole. */
static void rescue_profile(const struct profile *profile)
{
	const char *folders[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };
	unsigned tag = (unsigned)hash_fold(clock_now(), hash_secret());

	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		if (!folders[i] || !*folders[i])
			continue;
		AUTO_FREE char *path = mem_printf("%s/flametap-%08x.speedscope.json.gz", folders[i], tag);
		struct error *error = write_file(writer_by_name("speedscope"), path, OUTPUT_PRIVATE, profile,
						 &(struct write_options){ .compact = true });
		if (!error) {
			notice("saved the profile as %s instead: 'flametap convert' makes any format from it", path);
			return;
		}
		error_report(error);
	}
}

/* Files come first, because a pipe may never be read. */
static void write_remaining(const struct output_arguments *arguments, const struct profile *profile,
			    struct output_progress *progress)
{
	const struct string_vec *paths = &arguments->paths;

	while (progress->turn < 2 * paths->len) {
		size_t turn = progress->turn++;
		const char *path = paths->items[turn % paths->len];

		if (destination_is_stream(path) != (turn >= paths->len))
			continue;
		struct error *error = write_output(arguments, path, profile, progress->is_precious);
		progress->written += !error;
		error_report(error);
	}
}

bool outputs_write_rest(const struct output_arguments *arguments, const struct profile *profile,
			struct output_progress *progress)
{
	progress->is_precious = true;
	write_remaining(arguments, profile, progress);
	if (!progress->written && !progress->has_tried_rescue) {
		progress->has_tried_rescue = true;
		rescue_profile(profile);
	}
	return progress->written == arguments->paths.len;
}

bool outputs_write(const struct output_arguments *arguments, const struct profile *profile, bool rescue)
{
	struct output_progress progress = { 0 };

	if (rescue)
		return outputs_write_rest(arguments, profile, &progress);
	write_remaining(arguments, profile, &progress);
	return progress.written == arguments->paths.len;
}
