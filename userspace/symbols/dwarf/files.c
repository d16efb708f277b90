#include "symbols/dwarf/files.h"

#include <dwarf.h>
#include <limits.h>

#define PROLOGUE_MAX 16

/* Numbers in the image's paths. `whole` is put together when it is first needed. */
struct source_file {
	uint32_t folder, name, whole;
};
struct source_file_vec VEC(struct source_file);

struct dw_files {
	struct dw_line_program program;
	struct source_file_vec files;
	uint32_t first_folder; /* since DWARF 5 it is the unit's own, to which the others are relative */
};

static uint32_t add_path(struct dw_image *image, const char *text)
{
	size_t size = text ? strnlen(text, PATH_MAX) : 0;
	size_t count = interner_count(&image->paths);
	uint32_t id = interner_add(&image->paths, text, size);

	if (id == count)
		image->decoded_bytes += size + 48;
	return id;
}

static uint32_t folder_at(const struct source_file_vec *folders, uint64_t index)
{
	return index < folders->len ? folders->items[index].name : 0;
}

/* Before DWARF 5, folder 0 is the unit's own and file 0 is none. */
static void read_old_lists(struct dw_image *image, struct cursor *cursor, struct source_file_vec *folders,
			   struct source_file_vec *files)
{
	vec_push(folders, { 0 });
	vec_push(files, { 0 });
	for (const char *name; (name = cursor_string(cursor))[0];)
		vec_push(folders, { .name = add_path(image, name) });
	for (const char *name; (name = cursor_string(cursor))[0];) {
		vec_push(files, { folder_at(folders, cursor_uleb(cursor)), add_path(image, name) });
		cursor_uleb(cursor); /* its time */
		cursor_uleb(cursor); /* its size */
	}
}

/* A list of DWARF 5 starts with the meaning and the form of each column. */
static void read_list(const struct dw_format *format, struct cursor *cursor, const struct source_file_vec *folders,
		      struct source_file_vec *list)
{
	uint8_t column_count = cursor_u8(cursor);
	struct cursor columns = *cursor;

	for (int i = 0; i < 2 * column_count; i++)
		cursor_uleb(cursor);
	uint64_t count = cursor_uleb(cursor);
	if (count > cursor_left(cursor) || !dw_image_spend(format->image, count * column_count))
		cursor_fail(cursor);
	for (; count && !cursor->failed; count--) {
		struct cursor column = columns;
		struct source_file file = { 0 };

		for (int i = 0; i < column_count; i++) {
			uint64_t meaning = cursor_uleb(&column);
			struct dw_value value = dw_value_read(format, cursor, (uint32_t)cursor_uleb(&column));

			if (meaning == DW_LNCT_path)
				file.name = add_path(format->image, dw_value_string(format, value));
			else if (meaning == DW_LNCT_directory_index)
				file.folder = folder_at(folders, value.number);
		}
		vec_push(list, file);
	}
}

static void read_parameters(struct dw_line_program *program, struct cursor *cursor, uint16_t version)
{
	program->instruction_size = cursor_u8(cursor);
	cursor_take(cursor, version >= 4 ? 2 : 1); /* operations in an instruction; whether rows start statements */
	program->line_base = (int8_t)cursor_u8(cursor);
	program->line_range = cursor_u8(cursor);
	program->opcode_base = cursor_u8(cursor);
	for (size_t opcode = 1; opcode < program->opcode_base; opcode++)
		program->operand_counts[opcode] = cursor_u8(cursor);
	if (!program->line_range || !program->opcode_base)
		cursor_fail(cursor);
}

static bool read_header(struct dw_unit *unit, struct dw_files *files)
{
	AUTO_VEC struct source_file_vec folders = { 0 };
	struct dw_format format = unit->format;
	struct section *section = &format.image->sections[DW_LINE];
	struct dw_extent extent;

	if (!dw_image_extent(format.image, DW_LINE, unit->lines_offset, &extent))
		return false;
	struct cursor cursor = section_read(section, extent.start, PROLOGUE_MAX);
	uint16_t version = cursor_u16(&cursor);
	cursor_take(&cursor, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	uint64_t size = cursor_uint(&cursor, extent.offset_size);
	uint64_t start = extent.start + cursor.at;
	if (cursor.failed || version < 2 || version > 5 || start > extent.end || size > extent.end - start ||
	    !dw_image_spend(format.image, size))
		return false;
	cursor = section_read(section, start, size);
	format.offset_size = extent.offset_size;
	read_parameters(&files->program, &cursor, version);
	if (version >= 5) {
		read_list(&format, &cursor, &folders, &folders);
		read_list(&format, &cursor, &folders, &files->files);
		files->first_folder = folder_at(&folders, 0);
	} else {
		read_old_lists(format.image, &cursor, &folders, &files->files);
	}
	if (cursor.failed)
		return false;
	files->program.start = start + size;
	files->program.end = extent.end;
	return true;
}

static struct dw_files *files_of(struct dw_unit *unit)
{
	if (!unit->files) {
		unit->files = mem_alloc(sizeof(*unit->files));
		if (unit->has_lines && !read_header(unit, unit->files))
			dw_image_fault(unit->format.image);
		unit->format.image->decoded_bytes +=
			sizeof(*unit->files) + sizeof(struct source_file) * unit->files->files.capacity;
	}
	return unit->files;
}

static bool drop_last_folder(struct byte_vec *path)
{
	const char *slash = path->len ? memrchr(path->items, '/', path->len) : NULL;
	size_t start = slash ? (size_t)(slash - path->items) + 1 : 0;

	if (start == path->len || (path->len - start == 2 && memcmp(path->items + start, "..", 2) == 0))
		return false;
	path->len = start > 1 ? start - 1 : start;
	return true;
}

/* Resolves "." and "..", so that a header has one path, whichever folder it was included from. */
static void append_path(struct byte_vec *path, const char *text)
{
	if (text[0] == '/') {
		path->len = 0;
		vec_push(path, '/');
	}
	for (size_t size; *(text += strspn(text, "/")); text += size) {
		size = strcspn(text, "/");
		if (text[0] == '.' && (size == 1 || (size == 2 && text[1] == '.' && drop_last_folder(path))))
			continue;
		if (path->len && vec_last(path) != '/')
			vec_push(path, '/');
		vec_append(path, text, size);
	}
}

const char *dw_files_path(struct dw_unit *unit, uint64_t index)
{
	unit = unit->skeleton ? unit->skeleton : unit;
	struct dw_image *image = unit->format.image;
	struct dw_files *files = files_of(unit);

	if (index >= files->files.len || !files->files.items[index].name)
		return NULL;
	struct source_file *file = &files->files.items[index];
	if (!file->whole) {
		AUTO_VEC struct byte_vec path = { 0 };
		uint32_t base = files->first_folder ? files->first_folder : unit->folder;

		append_path(&path, interner_string(&image->paths, base));
		if (file->folder != files->first_folder)
			append_path(&path, interner_string(&image->paths, file->folder));
		append_path(&path, interner_string(&image->paths, file->name));
		vec_push(&path, '\0');
		file->whole = add_path(image, path.items);
	}
	return interner_string(&image->paths, file->whole);
}

const struct dw_line_program *dw_files_program(struct dw_unit *unit)
{
	return &files_of(unit)->program;
}

void dw_files_destroy(struct dw_files *files)
{
	if (files)
		vec_free(&files->files);
	free(files);
}
