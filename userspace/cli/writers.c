#include "cli/writers.h"

#include "base/text.h"
#include "flame/flame.h"

#include <strings.h>

static const struct writer writers[] = {
	{ "speedscope", { ".json" }, "application/json", speedscope_write, .keeps_addresses = true },
	{ "svg", { ".svg" }, "image/svg+xml", flame_write_svg },
	{ "html", { ".html", ".htm" }, "text/html; charset=utf-8", flame_write_html },
	{ "folded", { ".folded", ".collapsed" }, "text/plain; charset=utf-8", folded_write },
	{ "pprof",
	  { ".pprof", ".pb" },
	  "application/octet-stream",
	  pprof_write,
	  .gzipped = true,
	  .is_binary = true,
	  .keeps_addresses = true },
	{ "otlp", { ".otlp" }, "application/x-protobuf", otlp_write, .is_binary = true, .keeps_addresses = true },
	{ "landmarks", { ".landmarks.json" }, "application/json", landmarks_write },
	{ "firefox", { ".firefox.json" }, "application/json", firefox_write, .has_time_axis = true },
	{ "trace", { ".trace.json", ".trace" }, "application/json", trace_write, .has_time_axis = true },
};

const struct writer *writer_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(writers); i++) {
		if (strcmp(writers[i].name, name) == 0)
			return &writers[i];
	}
	return NULL;
}

/* The longest extension wins, as ".landmarks.json" must over ".json". */
const struct writer *writer_by_path(const char *path)
{
	size_t end = strlen(path) - (text_ends_with(path, ".gz") ? strlen(".gz") : 0);
	const struct writer *best = NULL;
	size_t best_size = 0;

	for (size_t i = 0; i < ARRAY_LEN(writers); i++) {
		for (const char *const *extension = writers[i].extensions; *extension; extension++) {
			size_t size = strlen(*extension);

			if (size > best_size && size <= end && strncasecmp(path + end - size, *extension, size) == 0) {
				best = &writers[i];
				best_size = size;
			}
		}
	}
	return best;
}

char *writer_list(void)
{
	char *list = mem_string("");

	for (size_t i = 0; i < ARRAY_LEN(writers); i++) {
		AUTO_FREE char *head = list;

		list = mem_printf("%s%s%s (%s)", head, i ? ", " : "", writers[i].name, writers[i].extensions[0]);
	}
	return list;
}
