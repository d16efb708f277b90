#include "symbols/module.h"

#include "base/clock.h"
#include "symbols/names.h"
#include "symbols/resolve.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

/* Sources stay for this many times what they cost to read. So reading them again takes at most 0.5% of a CPU, even for
 * a file that alone is over the memory limit. */
#define STAY_FACTOR 200
#define STAY_MAX (600 * NS_PER_S)
/* What an interner or a table spends on an entry, besides its bytes. */
#define ENTRY_OVERHEAD 48

/* One frame, with strings in the module's interner. */
struct place {
	uint32_t name, file;
	uint32_t start_line, line;
};

struct found_chain {
	uint64_t address;
	uint32_t chain;
	bool has_address;
};

struct place_vec VEC(struct place);

struct module *module_create(struct file *file, struct symbol_context *context)
{
	struct module *module = mem_alloc(sizeof(*module));

	module->file = file ? file_retain(file) : NULL;
	module->context = context;
	module->offsets = TABLE(uint64_t, struct found_chain);
	module->shown = TABLE(uint32_t, uint32_t);
	return module;
}

struct module *module_adopt(struct sources *sources)
{
	struct module *module = module_create(NULL, sources->context);

	module->sources = sources;
	return module;
}

static void release_frames(struct module *module)
{
	table_deinit(&module->offsets);
	table_deinit(&module->shown);
	interner_deinit(&module->chains);
	interner_deinit(&module->strings);
	module->chains = module->strings = (struct interner){ 0 };
	module->interned_bytes = 0;
}

void module_destroy(struct module *module)
{
	sources_destroy(module->sources);
	release_frames(module);
	file_release(module->file);
	free(module);
}

static struct error *explain(const struct module *module, int code)
{
	if (code == ENOEXEC)
		return error_new("it is not an ELF file, or is truncated");
	if (code == ETIMEDOUT)
		return error_new(WARY_NO_ANSWER);
	if (code == ESTALE)
		return error_new("it was overwritten before it could be read");
	if (!file_was_reached(module->file))
		return error_new("it was gone, or out of reach, before it could be opened");
	return error_errno(code, "cannot open it");
}

static void open_sources(struct module *module)
{
	if (module->sources || module->is_unreadable || symbol_context_hurries(module->context))
		return;
	module->opened_at = clock_now();
	module->cost = 0;
	module->sources = sources_open(module->file, module->context);
	if (module->sources) {
		module->build_id = module->sources->program->build_id;
		return;
	}
	module->is_unreadable = errno != EMFILE && errno != ENFILE && errno != ETIMEDOUT;
	/* The kernel's own mappings, such as [vsyscall], are not files. */
	if (file_path(module->file)[0] != '[')
		symbol_context_warn(module->context, file_path(module->file), explain(module, errno));
}

/* False if the answer might be better another time. */
static bool rest_sources(struct module *module)
{
	if (module->sources && !sources_rest(module->sources)) {
		symbol_context_warn(module->context, file_path(module->file),
				    error_new("there were too many open files; raise the limit with ulimit -n"));
		sources_destroy(TAKE(module->sources));
	}
	return (module->sources || module->is_unreadable) && !symbol_context_hurries(module->context);
}

static uint32_t intern(struct module *module, struct interner *interner, const void *bytes, size_t size)
{
	size_t count = interner_count(interner);
	uint32_t id = interner_add(interner, bytes, size);

	if (id == count)
		module->interned_bytes += size + ENTRY_OVERHEAD;
	return id;
}

static uint32_t add_string(struct module *module, const char *text)
{
	return text ? intern(module, &module->strings, text, strlen(text)) : 0;
}

static uint32_t add_name(struct module *module, const struct resolution *resolution, const char *raw)
{
	uint32_t raw_id = add_string(module, raw);

	if (resolution->is_verbatim)
		return raw_id;
	uint32_t *shown = table_put(&module->shown, &raw_id, NULL);
	if (!*shown) {
		AUTO_FREE char *name = names_display(raw, module->context->options);

		*shown = add_string(module, name);
	}
	return *shown;
}

static uint32_t add_address_name(struct module *module, uint64_t address)
{
	const char *label = basename(file_path(module->file));
	size_t length = strlen(label);
	size_t brackets = length > 2 && label[0] == '[' && label[length - 1] == ']';
	AUTO_FREE char *name =
		mem_printf("[%.*s+0x%" PRIx64 "]", (int)(length - 2 * brackets), label + brackets, address);

	return add_string(module, name);
}

static uint32_t add_rivals(struct module *module, const struct resolution *resolution, uint32_t name)
{
	AUTO_TABLE struct table others = TABLE_OF_KEYS(uint32_t);
	AUTO_FREE char *marked = NULL;

	vec_each (raw, &resolution->rivals) {
		uint32_t other = add_name(module, resolution, *raw);

		if (other != name)
			table_insert(&others, &other, NULL);
	}
	const char *own = interner_string(&module->strings, name);
	if (others.len == 1)
		marked = mem_printf("%s [or %s]", own,
				    interner_string(&module->strings, *(const uint32_t *)table_key(&others, 0)));
	else if (others.len)
		marked = mem_printf("%s [or %zu others]", own, (size_t)others.len);
	return marked ? add_string(module, marked) : name;
}

static uint32_t add_outer_name(struct module *module, const struct resolution *resolution)
{
	const char *raw = resolution->frames.items[0].linkage_name;

	if (!raw)
		return add_address_name(module, resolution->start);
	uint32_t name = add_name(module, resolution, raw);
	if (!resolution->is_stub)
		return add_rivals(module, resolution, name);
	AUTO_FREE char *stub = mem_printf("%s@plt", interner_string(&module->strings, name));
	return add_string(module, stub);
}

/* A frame has one file, to which both of its lines must belong. A macro or an #include can put code in another. */
static struct place place_of(struct module *module, uint32_t name, const struct source_frame *frame)
{
	struct place place = { name, add_string(module, frame->declared_file) };
	uint32_t file = frame->line ? add_string(module, frame->file) : 0;

	if (place.file && (!file || file == place.file))
		place.start_line = frame->declared_line;
	if (file) {
		place.file = file;
		place.line = frame->line;
	}
	return place;
}

static void list_places(struct module *module, const struct resolution *resolution, struct place_vec *places)
{
	const struct source_frame *frames = resolution->frames.items;

	vec_push(places, place_of(module, add_outer_name(module, resolution), &frames[0]));
	for (size_t i = 1; i < resolution->frames.len && !module->context->options->no_inline; i++) {
		const char *raw = resolve_raw_name(&frames[i]);

		vec_push(places, place_of(module, add_name(module, resolution, raw ? raw : "[unnamed]"), &frames[i]));
	}
}

static struct found_chain find_chain(struct module *module, uint64_t offset)
{
	AUTO_VEC struct place_vec places = { 0 };
	uint64_t started = clock_now();
	struct found_chain found = { 0 };

	open_sources(module);
	found.has_address = module->sources && elf_file_address(module->sources->program, offset, &found.address);
	if (found.has_address) {
		CLEANUP(resolution_deinit)
		struct resolution resolution = resolve_address(module->sources, found.address, offset, found.address);

		list_places(module, &resolution, &places);
	} else {
		vec_push(&places, { add_address_name(module, offset) });
	}
	found.chain = intern(module, &module->chains, places.items, places.len * sizeof(struct place));
	if (rest_sources(module))
		*(struct found_chain *)table_put(&module->offsets, &offset, NULL) = found;
	module->cost += clock_now() - started;
	return found;
}

static void add_frames(const struct module *module, const struct place *places, size_t count, struct frame frame,
		       struct profile *profile, struct u32_vec *frames)
{
	profile->info.naming |= symbol_options_naming(module->context->options);
	for (size_t i = 0; i < count; i++) {
		frame.name = profile_add_string(profile, interner_string(&module->strings, places[i].name));
		frame.file = profile_add_string(profile, interner_string(&module->strings, places[i].file));
		frame.start_line = places[i].start_line;
		frame.line = places[i].line;
		frame.inlined = i > 0;
		vec_push(frames, profile_add_frame(profile, &frame));
		frame.address = frame.mapping = 0;
	}
}

void module_name(struct module *module, uint64_t offset, struct profile *profile, struct u32_vec *frames)
{
	const struct found_chain *known = table_get(&module->offsets, &offset);
	struct found_chain found = known ? *known : find_chain(module, offset);
	struct interned chain = interner_get(&module->chains, found.chain);
	struct frame frame = { .kind = FRAME_NATIVE,
			       .module = profile_add_string(profile, file_path(module->file)),
			       .build_id = profile_add_string(profile, module->build_id.hex) };

	if (found.has_address && module->context->options->addresses) {
		frame.mapping = MAPPING_OWN;
		frame.address = found.address;
	}
	add_frames(module, chain.bytes, chain.size / sizeof(struct place), frame, profile, frames);
}

bool module_rename(struct module *module, uint64_t address, uint64_t start, struct frame old, struct profile *profile,
		   struct u32_vec *frames)
{
	AUTO_VEC struct place_vec places = { 0 };
	uint64_t offset = UINT64_MAX;

	elf_file_offset(module->sources->program, address, &offset);
	CLEANUP(resolution_deinit)
	struct resolution resolution = resolve_address(module->sources, address, offset, start);
	if (!resolution.frames.items[0].linkage_name)
		return false;
	list_places(module, &resolution, &places);
	add_frames(module, places.items, places.len, old, profile, frames);
	return true;
}

void module_each_function(struct module *module, function_visitor *visit, void *context)
{
	/* The visitor may ask for frames, which can close the sources. So the walk has sources of its own. */
	struct module *own = module_create(module->file, module->context);

	open_sources(own);
	if (own->sources)
		resolve_each_function(own->sources, visit, context);
	rest_sources(own);
	module_destroy(own);
}

size_t module_memory(const struct module *module)
{
	return (module->sources ? sources_memory(module->sources) : 0) + module->interned_bytes +
	       ENTRY_OVERHEAD * (module->offsets.len + module->shown.len);
}

void module_release(struct module *module, enum module_release depth, uint64_t now)
{
	if (depth == RELEASE_BYTES && module->sources)
		sources_shed(module->sources);
	if (depth == RELEASE_SOURCES && now >= module->opened_at + MIN(STAY_FACTOR * module->cost, STAY_MAX))
		sources_destroy(TAKE(module->sources));
	if (depth == RELEASE_FRAMES && !module->sources)
		release_frames(module);
}
