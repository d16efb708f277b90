#include "annotate/programs.h"

#include "base/clock.h"
#include "base/safe_open.h"
#include "symbols/builds.h"

#include <sys/utsname.h>

struct program_key {
	string_id module, build_id;
};

void programs_deinit(struct programs *programs)
{
	for (size_t i = 0; i < programs->by_build.len; i++) {
		struct recorded_program *program = *(struct recorded_program **)table_value(&programs->by_build, i);

		if (program->module)
			module_destroy(program->module);
		symbol_context_destroy(program->context);
		error_destroy(program->problem);
		vec_free(&program->options.debug_dirs);
		free(program->cache);
		free(program);
	}
	table_deinit(&programs->by_build);
	profile_destroy(programs->scratch);
	vec_free(&programs->chain);
}

/* Without a build ID, only a file that has not been touched since before the recording can be the one that ran. */
static struct error *open_by_age(const struct profile *profile, const char *path, struct recorded_program *program,
				 struct sources **sources)
{
	AUTO(elf_file) elf = *path == '/' ? elf_file_adopt(safe_open(-1, path), path) : NULL;
	struct utsname here;

	if (!elf || elf->build_id.hex[0] || clock_nanoseconds(elf->status.st_ctim) >= profile->info.start_time ||
	    uname(&here) != 0 || strcmp(here.nodename, profile_string(profile, profile->info.host)) != 0)
		return error_new("%s has no build ID, and no file here is sure to be the one that ran", path);
	*sources = sources_create(TAKE(elf), NULL, program->context);
	return NULL;
}

static struct error *explain_absence(const char *path, const char *id)
{
	AUTO_CLOSE int fd = *path == '/' ? safe_open(-1, path) : -1;

	return error_new("%s %s: give --debug-dir a folder with the build %s", path,
			 fd < 0 ? "is not here" : "is now another build than the one that was recorded", id);
}

static void seek(const struct programs *programs, const struct frame *frame, struct recorded_program *program)
{
	const char *path = profile_string(programs->profile, frame->module);
	const char *id = profile_string(programs->profile, frame->build_id);
	struct sources *sources = NULL;

	program->options = symbol_options_with(*programs->options, programs->profile->info.naming | NAMING_LINES);
	program->options.no_inline = false;
	program->options.debug_dirs = (struct string_vec){ 0 };
	vec_append(&program->options.debug_dirs, programs->options->debug_dirs.items,
		   programs->options->debug_dirs.len);
	program->cache = debug_files_perf_cache(id);
	if (program->cache && access(program->cache, X_OK) == 0)
		vec_push(&program->options.debug_dirs, program->cache);
	program->context = symbol_context_create(&program->options);
	program->problem = *id ? build_open(program->context, path, id, &sources)
			       : open_by_age(programs->profile, path, program, &sources);
	program->module = sources ? module_adopt(sources) : NULL;
	if (sources || !*id)
		return;
	error_destroy(program->problem);
	program->problem = explain_absence(path, id);
}

const struct recorded_program *programs_open(struct programs *programs, const struct frame *frame)
{
	if (!programs->scratch) {
		programs->scratch = profile_create();
		programs->by_build = TABLE(struct program_key, struct recorded_program *);
	}
	struct recorded_program **program =
		table_put(&programs->by_build, &(struct program_key){ frame->module, frame->build_id }, NULL);
	if (!*program) {
		*program = mem_alloc(sizeof(**program));
		seek(programs, frame, *program);
	}
	return *program;
}

bool programs_address(struct programs *programs, const struct frame *frame, uint64_t *address)
{
	const struct recorded_program *program =
		frame->mapping && frame->kind == FRAME_NATIVE ? programs_open(programs, frame) : NULL;

	return program && program->module &&
	       build_address(program->module->sources->program, profile_mapping(programs->profile, frame->mapping),
			     frame->address, address);
}

void programs_resolve(struct programs *programs, const struct recorded_program *program, uint64_t address)
{
	programs->chain.len = 0;
	module_rename(program->module, address, address, (struct frame){ 0 }, programs->scratch, &programs->chain);
}

static const struct frame *if_same(const struct programs *programs, const struct frame *frame, size_t depth)
{
	const struct frame *found = profile_frame(programs->scratch, programs->chain.items[depth]);

	return strcmp(profile_string(programs->scratch, found->name), profile_string(programs->profile, frame->name)) ==
			       0
		       ? found
		       : NULL;
}

const struct frame *programs_find_in_chain(const struct programs *programs, const struct frame *frame, size_t depth)
{
	const struct frame *found = depth < programs->chain.len ? if_same(programs, frame, depth) : NULL;

	for (size_t i = programs->chain.len; !found && i-- > 0;)
		found = if_same(programs, frame, i);
	return found;
}
