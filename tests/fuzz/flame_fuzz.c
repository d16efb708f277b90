/* Whatever a profile holds, it adds no markup to a flame graph, and the file is valid UTF-8 that XML allows. */
#include "base/text.h"
#include "flame/flame.h"
#include "formats/read.h"
#include "profile/lighten.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t count(const char *text, const char *part)
{
	size_t found = 0;

	for (; (text = strstr(text, part)); text++)
		found++;
	return found;
}

/* Both kinds of file have two scripts and three sections of CDATA. */
static void check(struct output *out, struct byte_vec *bytes)
{
	error_destroy(output_finish(out));
	vec_push(bytes, '\0');
	if (strlen(bytes->items) + 1 != bytes->len || count(bytes->items, "</script") != 2 ||
	    count(bytes->items, "]]>") != 3)
		abort();
	/* The script and its style, which end the file, are the same every time. */
	for (const char *at = bytes->items, *end = strstr(at, "</script"); at < end;) {
		const char *start = at;
		uint32_t character = text_next(&at);

		if ((character == TEXT_REPLACEMENT && at - start == 1) || character == 0xfffe || character == 0xffff ||
		    (character < ' ' && character != '\n' && character != '\t'))
			abort();
	}
	vec_free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	AUTO(profile) profile = NULL;
	AUTO(diff) diff = NULL;
	struct byte_vec bytes = { 0 };

	if (!file)
		return 0;
	error_destroy(read_profile(file, &(struct read_request){ 0 }, &profile));
	fclose(file);
	if (!profile)
		return 0;

	AUTO_FREE char *title = mem_copy(data, size);
	struct write_options options = { .flame = { title, size & 1, size & 2, size & 4 ? 40 : 0 } };
	if (size & 8)
		profile_lighten(&profile, 2);
	struct output *out = output_to_memory(&bytes, 0);
	if (size % 3 == 0)
		error_destroy(diff_create(
			(struct diff_input[]){ { "a", DIFF_BEFORE, profile }, { "b", DIFF_AFTER, profile } },
			DIFF_SIDES, size & 16, &diff));
	if (diff)
		flame_write_diff(diff, &options.flame, size & 32, out);
	else
		(size % 3 == 1 ? flame_write_svg : flame_write_html)(profile, &options, out);
	check(out, &bytes);
	return 0;
}
