#include "symbols/advice.h"

#include "base/text.h"

#include <stdio.h>

#define MODULES_SHOWN 5
/* Nearly every stack has a stripped start-up routine at its root, which is not worth a word. So a sample counts
 * against the module of its innermost user frame, and small shares go unmentioned. */
#define SHARE_MIN 0.005

static bool is_address(const struct profile *profile, const struct frame *frame)
{
	const char *name = profile_string(profile, frame->name);

	return frame->kind == FRAME_NATIVE && profile_string(profile, frame->module)[0] == '/' && name[0] == '[' &&
	       strstr(name, "+0x");
}

static const struct frame *innermost_user_frame(const struct profile *profile, uint32_t sample)
{
	struct stack stack = profile_stack(profile, profile_sample(profile, sample)->stack);

	for (size_t i = stack.depth; i-- > 0;) {
		const struct frame *frame = profile_frame(profile, stack.frames[i]);

		if (frame->kind != FRAME_KERNEL && frame->kind != FRAME_MARKER)
			return frame;
	}
	return NULL;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct tally *a = left;
	const struct tally *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->module, b->module);
}

static void tally_modules(const struct profile *profile, int metric, struct tally_vec *modules)
{
	AUTO_TABLE struct table weights = TABLE(string_id, double);

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		const struct frame *frame = innermost_user_frame(profile, sample);

		if (frame && is_address(profile, frame))
			*(double *)table_put(&weights, &frame->module, NULL) += profile_value(profile, sample, metric);
	}
	for (size_t i = 0; i < weights.len; i++)
		vec_push(modules, { .module = *(const string_id *)table_key(&weights, i),
				    .count = *(double *)table_value(&weights, i) });
	vec_sort(modules, heaviest_first);
}

void advice_print(const struct profile *profile, const struct symbol_options *options)
{
	AUTO_VEC struct tally_vec modules = { 0 };
	int metric = profile_find_metric(profile, METRIC_SAMPLES);

	if (metric < 0)
		metric = profile_default_metric(profile);
	double total = profile_total(profile, metric);
	tally_modules(profile, metric, &modules);
	while (modules.len && vec_last(&modules).count <= SHARE_MIN * total)
		modules.len--;
	if (!modules.len)
		return;
	fputs("Modules that lack symbols, by share of samples:\n", stderr);
	for (size_t i = 0; i < modules.len && i < MODULES_SHOWN; i++) {
		AUTO_FREE char *path = text_printable(profile_string(profile, modules.items[i].module));

		fprintf(stderr, "  %5.1f%%  %s\n", 100 * modules.items[i].count / total, path);
	}
	if (modules.len > MODULES_SHOWN)
		fprintf(stderr, "          and %zu more\n", modules.len - MODULES_SHOWN);
	fprintf(stderr, "  For names, install their debug packages (-dbgsym, -debuginfo)%s\n",
		options->debuginfod ? " or pass --debug-dir." : ", or pass --debug-dir or --debuginfod.");
	if (options->addresses)
		fputs("  'flametap symbolize' can also name this profile later, on any machine.\n", stderr);
}
