/* The bytes are read as a file of categories, and as a profile. Whatever that holds, every view of it is free of
 * control characters in every format, and its JSON parses. */
#include "base/text.h"
#include "formats/read.h"
#include "profile/filter.h"
#include "profile/group.h"
#include "profile/span.h"
#include "report/changes.h"
#include "report/render.h"
#include "report/report.h"

#include <yajl/yajl_parse.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_json(const struct byte_vec *bytes)
{
	yajl_handle parser = mem_check(yajl_alloc(NULL, NULL, NULL));

	if (yajl_parse(parser, (const unsigned char *)bytes->items, bytes->len) || yajl_complete_parse(parser))
		abort();
	yajl_free(parser);
}

static void check(const struct document *document, size_t choice)
{
	AUTO_VEC struct byte_vec bytes = { 0 };
	struct output *out = output_to_memory(&bytes, 0);
	enum render_format format = choice % 4;

	render(document, format, (struct render_style){ .width = choice % 90 }, out);
	error_destroy(output_finish(out));
	if (format == RENDER_JSON)
		check_json(&bytes);
	vec_push(&bytes, '\0');
	for (const char *at = bytes.items; at < &vec_last(&bytes);) {
		uint32_t character = text_next(&at);

		if (text_is_control(character) && character != '\n')
			abort();
	}
}

static void check_views(const struct profile *profile, const struct report_options *options, size_t choice)
{
	AUTO_DOCUMENT document = { 0 };
	struct error *error = report_build(profile, options, &document);

	if (!error)
		check(&document, choice);
	error_destroy(error);
}

static void check_diff(struct profile *before, struct profile *after, size_t choice)
{
	AUTO(diff) diff = NULL;
	AUTO_DOCUMENT document = { 0 };

	struct diff_input inputs[] = { { "a", DIFF_BEFORE, before },
				       { "b", DIFF_AFTER, after },
				       { "c", DIFF_AFTER, before } };
	error_destroy(diff_create(inputs, choice & 8 ? 3 : 2, choice & 4, &diff));
	if (!diff)
		return;
	changes_build(diff, &(struct changes_options){ { "a", "b" }, choice % 3, 1, choice & 16 }, &document);
	check(&document, choice);
}

static struct profile *parse(const void *data, size_t size)
{
	FILE *file = mem_check(fmemopen((void *)data, size, "r"));
	struct profile *profile = NULL;

	error_destroy(read_profile(file, &(struct read_request){ 0 }, &profile));
	fclose(file);
	return profile;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char plain[] = "main;parse 2\nmain;a[1] 1\n";
	AUTO(category_set) categories = NULL;

	if (!size)
		return 0;
	error_destroy(category_set_parse((const char *)data, size, &categories));
	AUTO(profile) other = parse(plain, strlen(plain));
	AUTO(profile) profile = categories ? parse(plain, strlen(plain)) : parse(data, size);
	if (!profile)
		return 0;
	struct filter filter = { .fold_recursion = size & 8, .user_only = size % 7 == 1, .kernel_only = size % 7 == 2 };
	if (profile->timeline.len && size & 64)
		profile_keep_span(&profile, (double)size * 1e3, (double)size * 1e6);
	error_destroy(profile_filter(&profile, &filter, NULL));
	profile_group(&profile, size / 5 % 4);
	const char *name = profile->frames.len ? profile_string(profile, profile_frame(profile, 0)->name) : "none";
	check_views(profile, &(struct report_options){ .by = size % 5, .categories = categories, .split = true }, size);
	check_views(profile,
		    &(struct report_options){ true,
					      true,
					      true,
					      true,
					      profile->timeline.len,
					      { &name, 1 },
					      name,
					      name,
					      .depth = size % 3,
					      .invert = size & 16 },
		    size);
	check_diff(size & 32 ? other : profile, profile, size);
	return 0;
}
