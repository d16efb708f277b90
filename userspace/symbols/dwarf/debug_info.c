#include "symbols/dwarf/debug_info.h"

#include "symbols/dwarf/files.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/ranges.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/split.h"

/* From an inlined call to its abstract function, to a constructor's common body, to its declaration, and to spare. */
#define ORIGINS_MAX 8
/* Of bytes that are cheap to read again. */
#define RAW_BYTES_MAX (24 << 20)

enum { FIRST_SPLIT = 2 };

struct debug_info {
	struct dw_image own, shared; /* `shared` is zeroed if there is none */
	struct VEC(struct dw_image *) images; /* those two, then the split ones, which it owns with their files */
	struct split_files split_files;
	struct span_vec units; /* the value is the offset of the unit */
	bool has_read_index, has_read_roots;
};

struct debug_info *debug_info_create(struct elf_file *elf, struct elf_file *shared, struct split_files split)
{
	struct debug_info *info = mem_alloc(sizeof(*info));

	if (shared)
		dw_image_init(&info->shared, shared, NULL);
	dw_image_init(&info->own, elf, shared ? &info->shared : NULL);
	vec_push(&info->images, &info->own);
	vec_push(&info->images, &info->shared);
	info->split_files = split;
	return info;
}

static void release_image(struct dw_image *image)
{
	for (size_t i = 0; i < image->units.len; i++) {
		struct dw_unit *unit = *(struct dw_unit **)table_value(&image->units, i);

		dw_scopes_destroy(unit->scopes);
		dw_files_destroy(unit->files);
		dw_lines_destroy(unit->lines);
		free(unit);
	}
	table_deinit(&image->units);
	dw_abbreviations_release(image);
	dw_image_deinit(image);
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	vec_each (image, &info->images)
		release_image(*image);
	for (size_t i = FIRST_SPLIT; i < info->images.len; i++) {
		elf_file_destroy(info->images.items[i]->elf);
		free(info->images.items[i]);
	}
	vec_free(&info->images);
	vec_free(&info->units);
	free(info);
}

/* Clang writes no .debug_aranges, so a program may have it for some of its units or for none. */
static void add_unindexed_units(struct debug_info *info)
{
	AUTO_TABLE struct table indexed = TABLE_OF_KEYS(uint64_t);
	uint64_t offset;
	struct dw_entry root;

	vec_each (range, &info->units)
		table_insert(&indexed, &range->value, NULL);
	for (size_t i = 0; dw_unit_start(&info->own, i, &offset); i++) {
		struct dw_unit *unit =
			table_index(&indexed, &offset) == TABLE_ABSENT ? dw_unit_at(&info->own, offset) : NULL;

		if (unit && dw_unit_read(unit, unit->root, &root))
			dw_ranges_of_entry(unit, &root, offset, &info->units);
	}
	spans_sort(&info->units);
}

static struct dw_unit *unit_for(struct debug_info *info, uint64_t address)
{
	if (!info->has_read_index) {
		info->has_read_index = true;
		dw_ranges_of_index(&info->own, &info->units);
		spans_sort(&info->units);
	}
	const struct span *range = spans_find(&info->units, address);
	if (!range && !info->has_read_roots) {
		info->has_read_roots = true;
		add_unindexed_units(info);
		range = spans_find(&info->units, address);
	}
	return range ? dw_unit_at(&info->own, range->value) : NULL;
}

struct split_search {
	struct debug_info *info;
	struct dw_unit *skeleton;
};

static bool accept_split(void *context, struct elf_file *candidate)
{
	const struct split_search *search = context;
	AUTO_FREE struct dw_image *image = mem_alloc(sizeof(*image));

	dw_image_init_split(image, candidate, &search->info->own);
	search->skeleton->split = dw_split_find(image, search->skeleton);
	if (search->skeleton->split)
		vec_push(&search->info->images, TAKE(image));
	else
		release_image(image);
	return search->skeleton->split;
}

static void seek_split(struct debug_info *info, struct dw_unit *skeleton)
{
	const struct split_files *files = &info->split_files;

	skeleton->has_sought_split = true;
	for (size_t i = FIRST_SPLIT; i < info->images.len && !skeleton->split; i++) {
		struct dw_image *image = info->images.items[i];

		if (!dw_split_is_package(image))
			continue;
		skeleton->split = dw_split_find(image, skeleton);
		files->rest(files->context, image->elf);
	}
	struct split_request request = { interner_string(&info->own.paths, skeleton->folder),
					 interner_string(&info->own.paths, skeleton->split_name), accept_split,
					 &(struct split_search){ info, skeleton } };
	if (!skeleton->split)
		files->find(files->context, &request);
}

/* Each fact comes from the nearest entry that states it. A file's number is one of that entry's own unit. */
static void describe(struct dw_unit *unit, struct dw_entry *entry, struct source_frame *frame)
{
	for (int i = 0; unit && i < ORIGINS_MAX; i++) {
		struct dw_value file = dw_entry_get(entry, DW_FIELD_DECL_FILE);

		if (!frame->name)
			frame->name = dw_value_string(&unit->format, dw_entry_get(entry, DW_FIELD_NAME));
		if (!frame->linkage_name)
			frame->linkage_name =
				dw_value_string(&unit->format, dw_entry_get(entry, DW_FIELD_LINKAGE_NAME));
		if (!frame->declared_file && file.form)
			frame->declared_file = dw_files_path(unit, file.number);
		if (!frame->declared_line)
			frame->declared_line = (uint32_t)dw_entry_get(entry, DW_FIELD_DECL_LINE).number;
		unit = dw_unit_follow(unit, dw_entry_get(entry, DW_FIELD_ORIGIN), entry);
	}
}

static size_t find_frames(struct dw_unit *unit, struct debug_query query, struct source_frame_vec *frames)
{
	AUTO_VEC struct u64_vec entries = { 0 };
	struct dw_entry entry;

	size_t twins = dw_scopes_find(unit, query.address, query.twin, &entries);
	for (size_t i = entries.len; i-- > 0 && dw_unit_read(unit, entries.items[i], &entry);) {
		struct dw_value call_file = dw_entry_get(&entry, DW_FIELD_CALL_FILE);

		if (query.with_lines && frames->len && call_file.form) {
			vec_last(frames).file = dw_files_path(unit, call_file.number);
			vec_last(frames).line = (uint32_t)dw_entry_get(&entry, DW_FIELD_CALL_LINE).number;
		}
		vec_push(frames, { 0 });
		describe(unit, &entry, &vec_last(frames));
	}
	return twins;
}

static size_t find_split_frames(struct debug_info *info, struct dw_unit *unit, struct debug_query query,
				struct source_frame_vec *frames)
{
	struct dw_image *image = unit->format.image;

	dw_image_allow_steps(image);
	size_t twins = image->failed ? 0 : find_frames(unit, query, frames);
	if (image->failed)
		frames->len = 0;
	info->split_files.rest(info->split_files.context, image->elf);
	return twins;
}

static void find_line(struct dw_unit *unit, uint64_t address, struct source_frame_vec *frames)
{
	const struct dw_line *row = dw_lines_find(unit, address, frames->len ? frames->items[0].declared_line : 0);

	if (!row)
		return;
	/* Assembly, and a skeleton whose unit is missing, have lines but no functions. */
	if (!frames->len)
		vec_push(frames, { 0 });
	vec_last(frames).file = dw_files_path(unit, row->file);
	vec_last(frames).line = row->line;
}

static size_t bytes_loaded(const struct debug_info *info, bool with_inflated)
{
	size_t total = 0;

	vec_each (image, &info->images)
		for (size_t i = 0; i < DW_SECTION_COUNT; i++)
			if (with_inflated || !(*image)->sections[i].inflater)
				total += (*image)->sections[i].loaded;
	return total;
}

size_t debug_info_find(struct debug_info *info, struct debug_query query, struct source_frame_vec *frames)
{
	frames->len = 0;
	if (info->own.failed || info->shared.failed)
		return 0;
	if (!query.twin && bytes_loaded(info, false) > RAW_BYTES_MAX)
		debug_info_shed(info);
	dw_image_allow_steps(&info->own);
	dw_image_allow_steps(&info->shared);
	struct dw_unit *unit = unit_for(info, query.address);
	if (!unit)
		return 0;
	if (unit->split_name && !unit->has_sought_split)
		seek_split(info, unit);
	size_t twins =
		unit->split ? find_split_frames(info, unit->split, query, frames) : find_frames(unit, query, frames);
	if (query.with_lines)
		find_line(unit, query.address, frames);
	if (info->own.failed || info->shared.failed)
		frames->len = 0;
	return twins;
}

size_t debug_info_memory(const struct debug_info *info)
{
	if (!info)
		return 0;
	size_t total = bytes_loaded(info, true) + spans_memory(&info->units);
	vec_each (image, &info->images)
		total += (*image)->decoded_bytes + sizeof(**image);
	return total;
}

void debug_info_shed(struct debug_info *info)
{
	for (size_t i = 0; info && i < info->images.len; i++)
		for (size_t j = 0; j < DW_SECTION_COUNT; j++)
			section_shed(&info->images.items[i]->sections[j]);
}
