/* jit-PID.dump, as specified in the kernel's tools/perf/Documentation/jitdump-specification.txt. */
#include "base/cursor.h"
#include "base/memory.h"
#include "runtimes/perfmap/readers.h"

#define JITDUMP_MAGIC 0x4A695444
#define JITDUMP_ARCHITECTURE_CLOCK 1

enum { HEADER_SIZE = 40, PREFIX_SIZE = 16, CHUNK = 64 << 10 };
/* Machine code follows a record's name, and is never read. */
enum { MOST_NEEDED = PREFIX_SIZE + 48 + CODE_MAP_LONGEST_NAME };
enum { RECORD_LOAD, RECORD_MOVE };

static bool parse_header(struct cursor *cursor, struct jit_position *position)
{
	uint32_t magic = cursor_u32(cursor);

	cursor_u32(cursor); /* the version */
	uint32_t size = cursor_u32(cursor);
	cursor_seek(cursor, HEADER_SIZE - sizeof(uint64_t));
	position->foreign_clock = cursor_u64(cursor) & JITDUMP_ARCHITECTURE_CLOCK;
	if (magic != JITDUMP_MAGIC || size < HEADER_SIZE)
		return false;
	position->offset = size;
	return true;
}

static void parse_load(struct cursor *record, struct interval time, struct code_map *map)
{
	uint64_t address = cursor_u64(record);
	uint64_t size = cursor_u64(record);

	cursor_u64(record); /* the index */
	size_t left = cursor_left(record);
	const char *name = cursor_take(record, left);
	if (!record->failed)
		code_map_add(map, address, size, time, name, strnlen(name, left));
}

static void parse_move(struct cursor *record, struct interval time, struct code_map *map)
{
	uint64_t from = cursor_u64(record);
	uint64_t to = cursor_u64(record);
	uint64_t size = cursor_u64(record);
	bool varies;
	const char *name =
		record->failed ? NULL : code_map_find(map, from, (struct interval){ time.until, time.until }, &varies);

	if (name)
		code_map_add(map, to, size, time, name, strlen(name));
}

/* Uses the records that start in `chunk` and end within `file_size`, as far as it holds what is needed of them. */
static bool parse_records(struct cursor *chunk, uint64_t file_size, struct jit_position *position, struct code_map *map)
{
	while (cursor_left(chunk) >= PREFIX_SIZE) {
		size_t start = chunk->at;
		uint32_t type = cursor_u32(chunk);
		uint32_t size = cursor_u32(chunk);
		uint64_t time = cursor_u64(chunk);

		if (size < PREFIX_SIZE)
			return false;
		struct cursor record = cursor_split(chunk, (size < MOST_NEEDED ? size : MOST_NEEDED) - PREFIX_SIZE);
		if (record.failed || size > file_size - position->offset)
			break;
		struct interval when = position->foreign_clock ? position->written : (struct interval){ time, time };
		position->newest = when.until;
		cursor_take(&record, 16); /* the process, the thread, and an address that the next one repeats */
		if (type == RECORD_LOAD)
			parse_load(&record, when, map);
		else if (type == RECORD_MOVE)
			parse_move(&record, when, map);
		position->offset += size;
		cursor_seek(chunk, start + size);
	}
	return true;
}

bool jitdump_read(int fd, uint64_t size, struct jit_position *position, struct code_map *map)
{
	AUTO_FREE char *bytes = mem_resize(NULL, CHUNK, 1);

	while (position->offset < size && !map->full) {
		uint64_t start = position->offset, left = size - start;
		ssize_t got = wary_read(fd, bytes, left < CHUNK ? left : CHUNK, start);

		if (got < (start ? PREFIX_SIZE : HEADER_SIZE))
			break;
		struct cursor chunk = cursor_over(bytes, (size_t)got);
		if (!(start ? parse_records(&chunk, size, position, map) : parse_header(&chunk, position)))
			return false;
		if (position->offset == start)
			break;
	}
	return true;
}
