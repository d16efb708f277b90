#include "annotate/text.h"

#include "base/clock.h"
#include "base/place.h"
#include "base/safe_open.h"
#include "base/text.h"
#include "formats/input/source.h"

#include <libgen.h>
#include <sys/stat.h>
#include <sys/utsname.h>

/* A function of more lines than WHOLE_UP_TO is shown only around those that have weight. */
enum {
	WHOLE_UP_TO = 300,
	AROUND = 3,
	MOST_LEAD = 8,
	MOST_TAIL = 100,
	TAB_WIDTH = 8,
	MOST_LINE_BYTES = 400,
	MOST_FILE_MIB = 64
};

struct line_vec VEC(char *);

static int open_file(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? safe_open(-1, real) : -1;
}

/* A class file names its source without the folders of its package. */
static char *recorded_path(const struct code_listing *listing)
{
	AUTO_FREE char *package = mem_copy(listing->name, strcspn(listing->name, "("));

	if (strcmp(listing->module, "[java]") != 0 || strchr(listing->file, '/'))
		return mem_string(listing->file);
	for (char *dot; (dot = strchr(package, '.'));)
		*dot = '/';
	return mem_printf("%s/%s", dirname(dirname(package)), listing->file);
}

/* In the user's folders, by the longest end of its path that is there; and then where it was. */
static int find_file(const struct annotate_options *options, const struct code_listing *listing, char **found)
{
	AUTO_FREE char *path = recorded_path(listing);
	const char *own = path + (text_starts_with(path, "file://") ? strlen("file://") : 0);
	int fd = -1;

	for (const char *end = own; end; end = strchr(end, '/')) {
		end += strspn(end, "/");
		vec_each (folder, &options->source_dirs) {
			*found = mem_printf("%s/%s", *folder, end);
			if ((fd = open_file(*found)) >= 0)
				return fd;
			free(*found);
		}
	}
	*found = mem_string(own);
	return open_file(own);
}

/* A profiled program chooses the path, and root could read any file. */
static bool may_pass_on(const struct stat *status)
{
	uid_t user = geteuid();
	gid_t group;

	place_sudo_caller(&user, &group);
	return status->st_mode & S_IROTH || (user != 0 && status->st_uid == user);
}

static char *expand_tabs(struct text_span line)
{
	struct byte_vec text = { 0 };
	size_t column = 0;

	for (size_t i = 0; i < line.size; i++) {
		bool continues = (line.bytes[i] & 0xc0) == 0x80;

		if (text.len >= MOST_LINE_BYTES + (continues ? 3 : 0)) {
			vec_append(&text, "…", strlen("…"));
			break;
		}
		do
			vec_push(&text, line.bytes[i] == '\t' || !line.bytes[i] ? ' ' : line.bytes[i]);
		while (!continues && ++column % TAB_WIDTH && line.bytes[i] == '\t');
	}
	vec_push(&text, '\0');
	return text.items;
}

/* From `first` to `last`, or to the end of the file. It closes `fd`. */
static struct error *read_lines(int fd, uint32_t first, uint64_t last, struct line_vec *lines)
{
	FILE *file = mem_check(fdopen(fd, "r"));
	struct source source;
	struct text_span line;

	source_init(&source, file);
	while (source.line < last && source.size >> 20 < MOST_FILE_MIB && source_line(&source, &line)) {
		if (source.line >= first && lines->len < (size_t)MOST_FILE_MIB << 14)
			vec_push(lines, expand_tabs(line));
	}
	struct error *error = TAKE(source.error);
	source_deinit(&source);
	fclose(file);
	return error;
}

/* No debug format says where a function ends. In any language, that is about where the indentation comes back to that
 * of its first line. `last` is the position of the last line that has weight. */
static size_t count_to_end(const struct line_vec *lines, size_t last)
{
	size_t margin = strspn(lines->items[0], " ");
	size_t count = last + 1;
	const char *closer = lines->items[last] + strspn(lines->items[last], " ");

	if (strspn(lines->items[last], " ") <= margin && (*closer == '}' || text_ends_with(closer, "}")))
		return count;
	for (size_t i = count; i < lines->len; i++) {
		const char *line = lines->items[i];
		const char *word = line + strspn(line, " ");

		if (!*word || *word == '#' || (*word == '{' && i == 1) ||
		    (text_ends_with(word, ":") && !strchr(word, ' ')))
			continue;
		if ((size_t)(word - line) <= margin)
			return *word == '}' || strcmp(word, "end") == 0 ? i + 1 : count;
		count = i + 1;
	}
	return count;
}

/* These runtimes know only a function's first statement. It is declared where the indentation before that is less. */
static bool starts_at_statement(const struct code_listing *listing)
{
	return strcmp(listing->module, "[java]") == 0 || strcmp(listing->module, "[perl]") == 0;
}

/* Drops the lines before the declaration, and returns how many. */
static uint32_t cut_to_declaration(struct line_vec *lines, size_t statement)
{
	size_t start = statement;

	if (statement >= lines->len)
		return 0;
	for (size_t i = statement; i-- > 0 && start == statement;) {
		size_t margin = strspn(lines->items[i], " ");

		if (lines->items[i][margin] && margin < strspn(lines->items[statement], " "))
			start = i - (i && lines->items[i][margin] == '{');
	}
	for (size_t i = 0; i < start; i++)
		free(lines->items[i]);
	lines->len -= start;
	memmove(lines->items, lines->items + start, lines->len * sizeof(*lines->items));
	return (uint32_t)start;
}

static void weave(struct listings *listings, struct code_listing *listing, uint32_t first, const struct line_vec *lines)
{
	__typeof__(listing->lines) hot = listing->lines;
	size_t last = vec_last(&hot).number - first;
	size_t count = last < lines->len ? count_to_end(lines, last) : lines->len;
	size_t next = 0;

	listing->lines = (__typeof__(hot)){ 0 };
	for (size_t i = 0; i < count; i++) {
		struct listing_line line = { first + (uint32_t)i };

		if (next < hot.len && hot.items[next].number == line.number)
			line = hot.items[next++];
		bool is_near = i < AROUND || (next && line.number - hot.items[next - 1].number <= AROUND) ||
			       (next < hot.len && hot.items[next].number - line.number <= AROUND);
		line.text = count <= WHOLE_UP_TO || is_near ? listings_printf(listings, "%s", lines->items[i]) : NULL;
		if (line.text)
			vec_push(&listing->lines, line);
	}
	if (next < hot.len)
		vec_push(&listing->notes,
			 listings_printf(listings, "%s ends before line %u, so it is not the source that was run.",
					 listing->path, hot.items[next].number));
	vec_append(&listing->lines, hot.items + next, hot.len - next);
	vec_free(&hot);
}

static void note_doubts(const struct profile *profile, uint64_t built, const struct stat *status, bool is_where_it_was,
			struct listings *listings, struct code_listing *listing)
{
	uint64_t changed = clock_nanoseconds(status->st_mtim);
	const char *host = profile_string(profile, profile->info.host);
	bool is_after_build = built && changed > built;
	struct utsname here;

	if (is_after_build || (profile->info.start_time && changed > profile->info.start_time))
		vec_push(&listing->notes,
			 listings_printf(listings, "%s is newer than the %s, so its lines may have moved.",
					 listing->path, is_after_build ? "binary" : "recording"));
	else if (is_where_it_was &&
		 (listing->ran_in_container || (*host && uname(&here) == 0 && strcmp(host, here.nodename) != 0)))
		vec_push(&listing->notes,
			 listings_printf(listings, "It ran %s, and %s is this machine's file.",
					 listing->ran_in_container ? "in a container" : "on another host",
					 listing->path));
}

static void line_vec_deinit(struct line_vec *lines)
{
	vec_each (line, lines)
		free(*line);
	vec_free(lines);
}

void source_text_add(const struct profile *profile, const struct annotate_options *options, uint64_t built,
		     struct listings *listings, struct code_listing *listing)
{
	uint32_t first = listing->lines.items[0].number;
	CLEANUP(line_vec_deinit) struct line_vec lines = { 0 };
	AUTO_FREE char *path = NULL;
	int fd = find_file(options, listing, &path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 || (options->is_for_others && !may_pass_on(&status))) {
		vec_push(&listing->notes,
			 fd < 0 ? listings_printf(listings, "%s is not here: --source-dir says where it is now.", path)
				: listings_printf(listings, "%s is left out, since not everyone may read it.", path));
		fd_close_at(&fd);
		return;
	}
	first = listing->start_line && listing->start_line < first ? listing->start_line : first;
	uint32_t lead = !starts_at_statement(listing) ? 0 : first > MOST_LEAD ? MOST_LEAD : first - 1;
	first -= lead;
	AUTO_FREE struct error *error =
		read_lines(fd, first, (uint64_t)vec_last(&listing->lines).number + MOST_TAIL, &lines);
	if (error) {
		vec_push(&listing->notes, listings_printf(listings, "Cannot read %s: %s.", path, error->message));
		return;
	}
	listing->path = listings_printf(listings, "%s", path);
	note_doubts(profile, built, &status, text_ends_with(listing->file, path), listings, listing);
	first += cut_to_declaration(&lines, lead);
	weave(listings, listing, first, &lines);
}
