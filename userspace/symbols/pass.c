#include "symbols/pass.h"

#include "base/text.h"
#include "profile/addresses.h"
#include "profile/rewrite.h"
#include "symbols/builds.h"
#include "symbols/module.h"

#define BUILDS_SHOWN 10

struct build_key {
	string_id path, id;
};

/* The frames of one build that lack a source file, and how they fared. */
struct build_work {
	struct u32_vec frames;
	size_t named, unnamed;
	char *source; /* the file that names came from */
	struct error *problem; /* why some are unnamed */
};

struct naming_pass {
	struct profile *profile;
	struct symbol_context *context;
	struct table builds; /* struct build_key to struct build_work */
	struct interner runs; /* arrays of frames: a function, and those inlined into it */
	uint32_t *run_of_frame; /* what replaces each frame that the profile had, or 0 */
	struct u32_vec frames;
};

/* A stub was named from the program's code, which a debug file lacks. */
static bool lacks_source(const struct profile *profile, const struct frame *frame)
{
	return frame->kind == FRAME_NATIVE && !frame->file && !frame->inlined &&
	       profile_string(profile, frame->module)[0] &&
	       !text_ends_with(profile_string(profile, frame->name), "@plt");
}

/* A reader may leave frames that no stack has. */
static bool *find_used_frames(const struct profile *profile)
{
	bool *is_used = mem_array(profile->frames.len, sizeof(*is_used));

	for (uint32_t i = 0; i < interner_count(&profile->stacks); i++) {
		struct stack stack = profile_stack(profile, i);

		for (size_t level = 0; level < stack.depth; level++)
			is_used[stack.frames[level]] = true;
	}
	return is_used;
}

static void list_builds(struct naming_pass *pass)
{
	AUTO_FREE bool *is_used = find_used_frames(pass->profile);

	for (uint32_t i = 0; i < pass->profile->frames.len; i++) {
		const struct frame *frame = profile_frame(pass->profile, i);
		struct build_key key = { frame->module, frame->build_id };

		if (is_used[i] && lacks_source(pass->profile, frame) &&
		    (frame->mapping || profile_frame_is_unnamed(pass->profile, frame))) {
			struct build_work *work = table_put(&pass->builds, &key, NULL);

			vec_push(&work->frames, i);
		}
	}
}

/* The recording had the unwind table, and put the start of the function into its stand-in for a name. */
static uint64_t function_start(const struct profile *profile, const struct frame *frame, uint64_t address)
{
	const char *number = strrchr(profile_string(profile, frame->name), '+');

	if (frame->mapping != MAPPING_OWN || !number || !profile_frame_is_unnamed(profile, frame))
		return address;
	uint64_t start = strtoull(number + 1, NULL, 16);
	return start < address ? start : address;
}

/* Returns why it could not, or NULL. */
static const char *name_frame(struct naming_pass *pass, struct module *module, uint32_t number)
{
	struct frame frame = *profile_frame(pass->profile, number);
	uint64_t address;

	if (!frame.mapping)
		return "the profile has only their functions, not their instructions; record again";
	if (!build_address(module->sources->program, profile_mapping(pass->profile, frame.mapping), frame.address,
			   &address))
		return "their mapping fits no segment of the debug file; give the unstripped program";
	pass->frames.len = 0;
	if (!module_rename(module, address, function_start(pass->profile, &frame, address), frame, pass->profile,
			   &pass->frames))
		return "no symbol covers that code";
	if (pass->frames.len > 1 || pass->frames.items[0] != number)
		pass->run_of_frame[number] =
			interner_add(&pass->runs, pass->frames.items, pass->frames.len * sizeof(uint32_t));
	return NULL;
}

static bool has_any_address(const struct profile *profile, const struct build_work *work)
{
	vec_each (frame, &work->frames) {
		if (profile_frame(profile, *frame)->mapping)
			return true;
	}
	return false;
}

static void name_build(struct naming_pass *pass, const struct build_key *key, struct build_work *work)
{
	struct profile *profile = pass->profile;
	struct sources *sources = NULL;

	if (key->id && !has_any_address(profile, work))
		work->problem = error_new("the profile has only their functions, not their instructions; record again");
	else
		work->problem = build_open(pass->context, profile_string(profile, key->path),
					   profile_string(profile, key->id), &sources);
	struct module *module = sources ? module_adopt(sources) : NULL;
	vec_each (frame, &work->frames) {
		const char *cause = module ? name_frame(pass, module, *frame) : NULL;

		if (pass->run_of_frame[*frame]) {
			work->named++;
		} else if (profile_frame_is_unnamed(profile, profile_frame(profile, *frame))) {
			work->unnamed++;
			if (!work->problem && cause)
				work->problem = error_new("%s", cause);
		}
	}
	if (!module)
		return;
	work->source = mem_string((sources->separate ? sources->separate : sources->program)->path);
	sources_rest(sources);
	module_destroy(module);
}

/* Files keep no address for a distribution's frame, so it follows the same function on the stacks. */
static void rename_distributions(struct naming_pass *pass, size_t frame_count)
{
	vec_each (distribution, &pass->profile->distributions) {
		struct frame probed = *profile_frame(pass->profile, distribution->frame);

		for (uint32_t i = 0; i < frame_count && !probed.file; i++) {
			const struct frame *frame = profile_frame(pass->profile, i);

			if (!pass->run_of_frame[i] || frame->name != probed.name || frame->module != probed.module ||
			    frame->build_id != probed.build_id)
				continue;
			probed = *profile_frame(
				pass->profile,
				*(const uint32_t *)interner_get(&pass->runs, pass->run_of_frame[i]).bytes);
			probed.address = probed.mapping = 0;
			distribution->frame = profile_add_frame(pass->profile, &probed);
		}
	}
}

/* Our probes sit on a function's first instruction, which may belong to one that was inlined into it. */
static bool is_from_probe(const struct profile *profile, uint32_t sample)
{
	return profile->info.mode && (profile_value(profile, sample, profile_find_metric(profile, METRIC_CALLS)) > 0 ||
				      profile_value(profile, sample, profile_find_metric(profile, METRIC_BYTES)) > 0 ||
				      profile_value(profile, sample, profile_find_metric(profile, METRIC_HELD)) > 0);
}

static bool replace_frames(void *opaque, struct translation *translation, uint32_t number, struct sample *result)
{
	struct naming_pass *pass = opaque;
	const struct profile *from = translation->from;
	const struct sample *sample = profile_sample(from, number);
	struct stack stack = profile_stack(from, sample->stack);

	pass->frames.len = 0;
	for (size_t level = 0; level < stack.depth; level++) {
		struct interned run = interner_get(&pass->runs, pass->run_of_frame[stack.frames[level]]);

		if (!run.size) {
			vec_push(&pass->frames, stack.frames[level]);
			continue;
		}
		while (level + 1 < stack.depth && profile_frame(from, stack.frames[level + 1])->inlined)
			level++;
		bool is_entry = level + 1 == stack.depth && is_from_probe(from, number);
		vec_append(&pass->frames, run.bytes, is_entry ? 1 : run.size / sizeof(uint32_t));
	}
	result->thread = translate_thread(translation, *profile_thread(from, sample->thread));
	result->stack = translate_stack(translation, (struct stack){ pass->frames.items, pass->frames.len });
	return true;
}

struct build_line {
	const struct build_key *key;
	const struct build_work *work;
};

static int most_unnamed_first(const void *left, const void *right)
{
	const struct build_line *a = left;
	const struct build_line *b = right;

	return a->work->unnamed != b->work->unnamed ? COMPARE(b->work->unnamed, a->work->unnamed)
						    : COMPARE(a->key, b->key);
}

static void print_outcome(const struct naming_pass *pass)
{
	AUTO_VEC struct VEC(struct build_line) missing = { 0 };

	for (size_t i = 0; i < pass->builds.len; i++) {
		struct build_line line = { table_key(&pass->builds, i), table_value(&pass->builds, i) };

		if (line.work->named)
			notice("named %s address%s in %s from %s", text_count((double)line.work->named).text,
			       line.work->named == 1 ? "" : "es", profile_string(pass->profile, line.key->path),
			       line.work->source);
		if (line.work->unnamed && line.work->problem)
			vec_push(&missing, line);
	}
	vec_sort(&missing, most_unnamed_first);
	for (size_t i = 0; i < missing.len && i < BUILDS_SHOWN; i++) {
		const struct build_line *line = &missing.items[i];

		notice("%s address%s in %s still unnamed: %s", text_count((double)line->work->unnamed).text,
		       line->work->unnamed == 1 ? "" : "es", profile_string(pass->profile, line->key->path),
		       line->work->problem->message);
	}
	if (missing.len > BUILDS_SHOWN)
		notice("%zu more modules have unnamed frames", missing.len - BUILDS_SHOWN);
}

static void pass_deinit(struct naming_pass *pass)
{
	for (size_t i = 0; i < pass->builds.len; i++) {
		struct build_work *work = table_value(&pass->builds, i);

		vec_free(&work->frames);
		free(work->source);
		error_destroy(work->problem);
	}
	table_deinit(&pass->builds);
	interner_deinit(&pass->runs);
	vec_free(&pass->frames);
	free(pass->run_of_frame);
	symbol_context_destroy(pass->context);
}

void symbols_name_profile(struct profile **profile, const struct symbol_options *options)
{
	struct symbol_options spelling = symbol_options_with(*options, (*profile)->info.naming);
	size_t frame_count = (*profile)->frames.len;
	CLEANUP(pass_deinit)
	struct naming_pass pass = {
		.profile = *profile,
		.context = symbol_context_create(&spelling),
		.builds = TABLE(struct build_key, struct build_work),
		.run_of_frame = mem_array(frame_count, sizeof(uint32_t)),
	};

	list_builds(&pass);
	for (size_t i = 0; i < pass.builds.len; i++)
		name_build(&pass, table_key(&pass.builds, i), table_value(&pass.builds, i));
	print_outcome(&pass);
	if (!pass.runs.runs.len)
		return;
	rename_distributions(&pass, frame_count);
	profile_rewrite(profile, replace_frames, &pass);
}
