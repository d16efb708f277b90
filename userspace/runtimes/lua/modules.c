#include "runtimes/lua/modules.h"

#include "base/clock.h"
#include "base/memory.h"
#include "runtimes/lua/proto.h"

enum { LARGEST_LOG_SIZE = 14, MOST_NODES = 1 << 17, INDEXES = 16 };

/* A function that is added to a module is missed for so long. */
#define INDEX_LIFE (100 * NS_PER_MS)

struct item {
	uint64_t node, value, key;
	uint64_t module; /* the key of the table that it is in, or 0 */
	uint8_t type;
};

struct items VEC(struct item);

struct index {
	uint64_t global, made;
	uint32_t pid;
	uint64_t loaded; /* the table of modules */
	size_t module_count;
	struct items functions; /* in the order in which Lua would come upon them */
};

/* Appends the tables and functions that have strings for keys. Returns the number of nodes. */
static size_t list_items(const struct memory *memory, uint64_t table, uint64_t module, struct items *items)
{
	uint64_t nodes = memory_number(memory, table + LUA_TABLE_NODES, 8);
	uint64_t log_size = memory_number(memory, table + LUA_TABLE_LOG_SIZE, 1);
	AUTO_VEC struct byte_vec bytes = { 0 };

	if (log_size <= LARGEST_LOG_SIZE)
		memory_append(memory, nodes, (uint64_t)LUA_NODE_BYTES << log_size, SIZE_MAX, &bytes);
	for (size_t at = 0; at < bytes.len; at += LUA_NODE_BYTES) {
		const uint8_t *node = (const uint8_t *)bytes.items + at;
		struct item item = { nodes + at, .module = module, .type = node[LUA_VALUE_TYPE] };

		memcpy(&item.value, node, sizeof(item.value));
		memcpy(&item.key, node + LUA_NODE_KEY, sizeof(item.key));
		if (node[LUA_NODE_KEY_TYPE] % 16 == LUA_STRING &&
		    (item.type == LUA_TABLE || item.type % 16 == LUA_FUNCTION))
			vec_push(items, item);
	}
	return bytes.len / LUA_NODE_BYTES;
}

static uint64_t find_loaded(const struct memory *memory, uint64_t global)
{
	AUTO_VEC struct items registry = { 0 };

	list_items(memory, memory_number(memory, global + LUA_GLOBAL_REGISTRY, 8), 0, &registry);
	vec_each (item, &registry) {
		AUTO_FREE char *key = item->type == LUA_TABLE ? lua_string_read(memory, item->key) : NULL;

		if (key && strcmp(key, "_LOADED") == 0)
			return item->value;
	}
	return 0;
}

static void refresh(struct index *index, const struct memory *memory, const struct lua_record *record)
{
	uint64_t time = record->record.header.time;
	bool is_same =
		index->global == record->global && index->pid == record->record.pid && index->made + INDEX_LIFE > time;
	AUTO_VEC struct items modules = { 0 }, functions = { 0 };
	size_t nodes = 0;

	if (is_same && index->made > time)
		return;
	struct index fresh = { record->global, clock_now(), record->record.pid,
			       is_same && index->loaded ? index->loaded : find_loaded(memory, record->global) };
	list_items(memory, fresh.loaded, 0, &modules);
	fresh.module_count = modules.len;
	if (is_same && fresh.module_count == index->module_count)
		return;
	vec_each (module, &modules) {
		if (module->type != LUA_TABLE)
			vec_push(&functions, *module);
		else if (nodes < MOST_NODES)
			nodes += list_items(memory, module->value, module->key, &functions);
	}
	fresh.functions = functions;
	functions = index->functions;
	*index = fresh;
}

static char *name_of(const struct memory *memory, const struct item *item)
{
	AUTO_FREE char *name = lua_string_read(memory, item->key), *module = lua_string_read(memory, item->module);

	if (!name || (item->module && !module) || memory_number(memory, item->node, 8) != item->value ||
	    memory_number(memory, item->node + LUA_NODE_KEY, 8) != item->key)
		return NULL;
	return module && strcmp(module, "_G") != 0 ? mem_printf("%s.%s", module, name) : TAKE(name);
}

char *lua_modules_name(void **kept, const struct memory *memory, const struct lua_record *record)
{
	*kept = *kept ?: mem_array(INDEXES, sizeof(struct index));
	struct index *index = (struct index *)*kept + mix(record->global, record->record.pid) % INDEXES;

	refresh(index, memory, record);
	vec_each (item, &index->functions) {
		if (item->value == record->callee.function && item->type == record->callee.type)
			return name_of(memory, item);
	}
	return NULL;
}

void lua_modules_destroy(void *kept)
{
	for (struct index *index = kept; index < (struct index *)kept + INDEXES; index++)
		vec_free(&index->functions);
	free(kept);
}
