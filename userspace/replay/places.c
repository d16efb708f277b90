#include "replay/places.h"

#include "capture/tables/tables.h"
#include "formats/protobuf/terms.h"
#include "runtimes/runtime.h"
#include "runtimes/saved_map.h"

#include <errno.h>
#include <sys/eventfd.h>

#define TABLES_BYTES (128U << 20)
#define MAPS_BYTES (256U << 20)

enum { NAMES_BETWEEN_TRIMS = 4096 };

struct place_key {
	uint64_t binary;
	uint64_t offset; /* in anonymous code, the address */
};

struct place {
	struct unwind_rule rule;
	uint32_t start, count; /* of its frames */
	bool has_rule;
};

void places_init(struct places *places)
{
	const struct symbol_options *options = places->binaries->options;

	places->known = TABLE(struct place_key, struct place);
	places->maps = TABLE(uint32_t, struct saved_map *);
	places->symbolizer = symbolizer_create(options);
	places->tables_fd = -1;
}

/* Without its threads, no file has rules. */
static bool has_tables(struct places *places)
{
	if (places->has_tried_tables)
		return places->tables;
	places->has_tried_tables = true;
	places->tables_fd = eventfd(0, EFD_CLOEXEC);
	struct error *error = places->tables_fd < 0 ? error_errno(errno, "cannot make a queue")
						    : tables_create(NULL, places->binaries->options, TABLES_BYTES,
								    places->tables_fd, &places->tables);
	if (error)
		tables_destroy(TAKE(places->tables));
	error_report(error_wrap(error, "cannot unwind"));
	return places->tables;
}

void places_deinit(struct places *places)
{
	tables_destroy(places->tables);
	fd_close_at(&places->tables_fd);
	symbolizer_destroy(places->symbolizer);
	for (size_t i = 0; i < places->maps.len; i++)
		saved_map_destroy(*(struct saved_map **)table_value(&places->maps, i));
	table_deinit(&places->maps);
	table_deinit(&places->known);
	vec_free(&places->frames);
}

static uint64_t offset_of(const struct binary *binary, const struct region *region, uint64_t address)
{
	return binary->is_anonymous ? address : address - region->start + region->offset;
}

static uint32_t add_nameless(struct profile *profile, const char *name)
{
	string_id text = profile_add_string(profile, name);

	return profile_add_frame(profile, &(struct frame){ text, text, .kind = FRAME_NATIVE });
}

static uint32_t name_generated(struct places *places, uint32_t pid, uint64_t address)
{
	const struct binaries *binaries = places->binaries;
	struct profile *profile = binaries->reading->profile;
	bool is_first;
	struct saved_map **map = table_put(&places->maps, &pid, &is_first);
	struct frame frame;

	if (is_first && binaries_are_local(binaries, false) && places->map_bytes < MAPS_BYTES)
		*map = saved_map_read(pid, MAPS_BYTES - places->map_bytes, &places->map_bytes);
	if (!*map || !saved_map_find(*map, address, binaries->options->signatures, profile, &frame))
		return add_nameless(profile, ANONYMOUS_CODE);
	profile_add_once(profile, &profile->info.notes,
			 "Generated code is named by the files /tmp/perf-PID.map as they are now.");
	return profile_add_frame(profile, &frame);
}

/* With its address, 'flametap symbolize' can still name it from a debug file. */
static uint32_t name_missing(struct places *places, const struct binary *binary, const struct region *region,
			     uint64_t address)
{
	struct profile *profile = places->binaries->reading->profile;
	const struct binary_name *name = table_key(&places->binaries->all, region->binary);
	struct profile_mapping range = { region->start, region->end, region->offset };
	struct frame frame = { terms_name_address(profile, name->path, &range, address), name->path, binary->build_id };

	if (places->binaries->options->addresses)
		terms_set_address(profile, &range, address, false, &frame);
	return profile_add_frame(profile, &frame);
}

void places_name(struct places *places, const struct region *region, uint64_t address, struct u32_vec *frames)
{
	struct profile *profile = places->binaries->reading->profile;

	if (!region) {
		vec_push(frames, add_nameless(profile, "[unknown mapping]"));
		return;
	}
	const struct binary *binary = binaries_get(places->binaries, region->binary);
	struct place_key key = { region->binary, offset_of(binary, region, address) };
	struct place *place = table_put(&places->known, &key, NULL);
	if (!place->count) {
		const struct binary_name *name = table_key(&places->binaries->all, region->binary);

		place->start = (uint32_t)places->frames.len;
		if (binary->file)
			symbolizer_user(places->symbolizer, binary->file, key.offset, profile, &places->frames);
		else
			vec_push(&places->frames, binary->is_anonymous ? name_generated(places, name->pid, address)
								       : name_missing(places, binary, region, address));
		place->count = (uint32_t)places->frames.len - place->start;
		if (++places->named % NAMES_BETWEEN_TRIMS == 0)
			symbolizer_trim(places->symbolizer);
	}
	vec_append(frames, places->frames.items + place->start, place->count);
}

struct unwind_rule places_rule(struct places *places, const struct region *region, uint64_t address)
{
	const struct binary *binary = binaries_get(places->binaries, region->binary);

	/* Generated code keeps frame pointers. Nothing says that a file does. */
	if (!binary->file || !has_tables(places))
		return (struct unwind_rule){ .flags = binary->is_anonymous ? 0 : RULE_UNPROVEN };
	struct place_key key = { region->binary, offset_of(binary, region, address) };
	struct place *place = table_put(&places->known, &key, NULL);
	while (!place->has_rule && !tables_find_rule(places->tables, binary->file, key.offset, &place->rule)) {
		eventfd_read(places->tables_fd, &(eventfd_t){ 0 });
		tables_update(places->tables);
	}
	place->has_rule = true;
	return place->rule;
}
