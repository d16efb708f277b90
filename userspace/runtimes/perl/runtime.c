/* Perl's row. BPF follows each thread's contexts, and copies a sub's names when it first meets it. */
#include "runtimes/runtime.h"

#include "base/text.h"
#include "elf/bytes.h"
#include "elf/symbols.h"

#include <stdio.h>

enum function { LOOP, DEBUG_LOOP, CALL, EVAL, RUN, PARSE, DESTRUCT, FUNCTION_COUNT };

struct perl_recognition {
	struct recognition base;
	struct perl_process process; /* for a bias of 0 */
	struct elf_symbol functions[FUNCTION_COUNT];
};

struct perl_code {
	char *name, *file;
	uint32_t first_line;
};

static const struct perl_layout layouts[] = {
#include "runtimes/perl/layouts.def"
};

static bool has_perls_name(const char *path)
{
	const char *name = basename(path);

	return strcmp(name, "perl") == 0 || text_starts_with(name, "perl5") || text_starts_with(name, "libperl.so");
}

static uint64_t address_of(struct elf_file *elf, const char *name)
{
	struct elf_symbol symbol;

	return elf_symbol_find(elf, name, &symbol) ? symbol.address : 0;
}

/* A threaded build keeps its variables in a struct for each interpreter. */
static bool find_variables(struct elf_file *elf, uint8_t minor, struct perl_process *process)
{
	process->thread_key = address_of(elf, "PL_thr_key");
	for (const struct perl_layout *row = layouts; row < layouts + ARRAY_LEN(layouts); row++) {
		if (row->minor != minor || row->is_threaded != (process->thread_key != 0))
			continue;
		process->layout = *row;
		process->cop = row->is_threaded ? row->interpreter_cop : address_of(elf, "PL_curcop");
		process->stack = row->is_threaded ? row->interpreter_stack : address_of(elf, "PL_curstack");
		process->info = row->is_threaded ? row->interpreter_info : address_of(elf, "PL_curstackinfo");
	}
	return process->cop && process->stack && process->info;
}

static struct recognition *recognise(struct elf_file *elf)
{
	static const char *const names[FUNCTION_COUNT] = {
		[LOOP] = "Perl_runops_standard",
		[DEBUG_LOOP] = "Perl_runops_debug",
		[CALL] = "Perl_call_sv",
		[EVAL] = "Perl_eval_sv",
		[RUN] = "perl_run",
		[PARSE] = "perl_parse",
		[DESTRUCT] = "perl_destruct",
	};
	struct elf_symbol loop;
	uint8_t minor;

	/* One that cannot load modules exports nothing. */
	bool is_named = strstr(basename(elf->path), "perl");
	if (!(is_named || elf_may_export(elf, names[LOOP])) || !elf_symbol_find(elf, names[LOOP], &loop))
		return NULL;
	struct perl_recognition *perl = mem_alloc(sizeof(*perl));
	uint64_t version = address_of(elf, "PL_version");
	perl->base.is_interpreter = is_named && !strstr(basename(elf->path), "_perl");
	for (int i = 0; i < FUNCTION_COUNT; i++) {
		if (!elf_symbol_find(elf, names[i], &perl->functions[i]))
			perl->functions[i].size = 0;
	}
	if (!version || !elf_bytes_copy(elf, version, &minor, sizeof(minor)))
		minor = 0;
	if (minor)
		snprintf(perl->base.version, sizeof(perl->base.version), "5.%u", minor);
	if (!find_variables(elf, minor, &perl->process) || !recognition_place(&perl->base, elf))
		snprintf(perl->base.refusal, sizeof(perl->base.refusal),
			 "is Perl %s, which gets native frames only: flametap reads the usual builds of 5.30 to 5.44",
			 minor ? perl->base.version : "of an unknown version");
	return &perl->base;
}

static void locate(const struct recognition *found, uint64_t bias, struct runtime_process *process)
{
	struct perl_process *perl = &process->perl;

	*perl = ((const struct perl_recognition *)found)->process;
	if (perl->thread_key) {
		perl->thread_key += bias;
	} else {
		perl->cop += bias;
		perl->stack += bias;
		perl->info += bias;
	}
}

static bool is_in(const struct placing *placing, size_t native, enum function first, enum function last)
{
	const struct perl_recognition *perl = (const struct perl_recognition *)placing->found;

	for (enum function i = first; perl && native < placing->depth && i <= last; i++) {
		if (placing->addresses[native] - perl->functions[i].address < perl->functions[i].size)
			return true;
	}
	return false;
}

/* The interpreter also calls its loop for purposes of its own, as for an eval within a callback. */
static bool is_called_from_c(const struct placing *placing, size_t native)
{
	return is_in(placing, native, LOOP, DEBUG_LOOP) && native + 1 < placing->depth &&
	       (placing->addresses[native + 1] == NATIVE_IS_FOREIGN || is_in(placing, native + 1, CALL, EVAL));
}

/* A thread of `threads`, and a host that calls subs, have no main program on the stack. */
static void place(const struct placing *placing)
{
	struct run *last = &placing->runs[placing->count - 1];
	bool is_cut = last->end->position == LOOP_GOES_ON;
	size_t root = placing->depth;

	for (size_t i = 0; i < placing->depth; i++)
		root = is_in(placing, i, RUN, DESTRUCT) ? i : root;
	placing_pair(placing, placing->runs, placing->count - 1, 0, root, placing->is_whole && !is_cut,
		     is_called_from_c);
	if (is_cut)
		last->native = placing_innermost(placing, placing->count > 1 ? last[-1].native : 0);
	else
		last->native = root;
}

/* A name is in Latin-1 unless the flags after it say otherwise. NULL if it is not one. */
static char *text_of(const struct perl_name *name)
{
	bool is_cut = name->length > sizeof(name->text) - 2;
	size_t length = is_cut ? sizeof(name->text) : name->length;

	if (!length || memchr(name->text, 0, length) || (!is_cut && name->text[length]))
		return NULL;
	return is_cut || name->text[length + 1] & 1 ? mem_copy(name->text, length)
						    : text_from_units(name->text, length, false);
}

static char *name_of(const struct perl_record *record)
{
	if (record->kind >= PERL_EVAL)
		return mem_string(record->kind == PERL_EVAL ? "(eval)" : "(main)");
	AUTO_FREE char *name = text_of(&record->name), *package = text_of(&record->package);
	if (!name || record->kind == PERL_LEXICAL_SUB)
		return TAKE(name);
	return mem_printf("%s::%s", package ?: "__ANON__", name);
}

static void *decode(const struct decoding *decoding)
{
	const struct perl_record *record = (const struct perl_record *)decoding->record;
	struct perl_code code = { name_of(record), NULL, record->first_line };

	if (!code.name)
		return NULL;
	code.file = mem_copy(record->file, strnlen(record->file, sizeof(record->file)));
	return mem_copy(&code, sizeof(code));
}

static void discard(void *decoded)
{
	struct perl_code *code = decoded;

	free(code->name);
	free(code->file);
	free(code);
}

static void add_frames(const void *decoded, uint32_t position, const struct runtime_options *options,
		       struct profile *profile, struct u32_vec *frames)
{
	const struct perl_code *code = decoded;
	struct frame frame = {
		.name = profile_add_string(profile, code->name),
		.module = profile_add_string(profile, "[perl]"),
		.file = profile_add_string(profile, code->file),
		.start_line = code->first_line > INT32_MAX ? 0 : code->first_line,
		.line = position > INT32_MAX ? 0 : position,
		.kind = FRAME_INTERPRETED,
	};

	vec_push(frames, profile_add_frame(profile, &frame));
}

const struct runtime perl_runtime = {
	.label = "Perl",
	.outlook = { "subs with their packages, files and lines; evals; XS as native frames",
		     "built-in operators, whose time is their sub's own" },
	.suspect = has_perls_name,
	.recognise = recognise,
	.locate = locate,
	.place = place,
	.decode = decode,
	.discard = discard,
	.frames = add_frames,
};
