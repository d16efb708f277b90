#include "runtimes/saved_map.h"

#include "base/safe_open.h"
#include "runtimes/perfmap/jit.h"
#include "runtimes/perfmap/names.h"
#include "runtimes/perfmap/readers.h"

struct saved_map {
	struct code_map code;
};

struct saved_map *saved_map_read(uint32_t pid, size_t room, size_t *used)
{
	AUTO_FREE char *path = mem_printf(JIT_MAP_FOLDER "/perf-%u.map", pid);
	AUTO_CLOSE int fd = safe_open(-1, path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 || status.st_nlink > 1 || (uint64_t)status.st_size > JIT_LARGEST_MAP)
		return NULL;
	struct saved_map *map = mem_alloc(sizeof(*map));
	code_map_init(&map->code);
	map->code.most_bytes = room;
	perf_map_read(fd, (uint64_t)status.st_size, &(struct jit_position){ .written = { 1, 3 } }, &map->code);
	*used += code_map_bytes(&map->code);
	return map;
}

void saved_map_destroy(struct saved_map *map)
{
	if (map)
		code_map_deinit(&map->code);
	free(map);
}

/* Any line may have been written before the sample, or after. */
bool saved_map_find(const struct saved_map *map, uint64_t address, bool signatures, struct profile *profile,
		    struct frame *frame)
{
	bool varies;
	const char *name = code_map_find(&map->code, address, (struct interval){ 2, 2 }, &varies);

	if (name)
		*frame = jit_name_frame(profile, name, signatures);
	return name;
}
