#include "runtimes/v8/scripts.h"

#include "base/memory.h"
#include "base/text.h"

enum { LONGEST_SOURCE = 64 << 20, MOST_LINES = 2 << 20, MOST_BYTES = 16 << 20, MOST_SCRIPTS = 2048 };

struct scripts *scripts_create(void)
{
	return mem_copy(&(struct scripts){ TABLE(uint64_t, struct script *) }, sizeof(struct scripts));
}

static size_t size_of(const struct script *script)
{
	return script->line_starts.capacity * sizeof(uint32_t);
}

static void forget_before(struct scripts *scripts, uint64_t use)
{
	for (size_t i = scripts->by_key.len; i-- > 0;) {
		struct script *script = *(struct script **)table_value(&scripts->by_key, i);
		uint64_t key = *(const uint64_t *)table_key(&scripts->by_key, i);

		if (script->last_used >= use)
			continue;
		scripts->bytes -= size_of(script);
		vec_free(&script->line_starts);
		free(script->name);
		free(script);
		table_remove(&scripts->by_key, &key);
	}
}

void scripts_destroy(void *state)
{
	AUTO_FREE struct scripts *scripts = state;

	forget_before(scripts, UINT64_MAX);
	table_deinit(&scripts->by_key);
}

void scripts_trim(struct scripts *scripts)
{
	for (uint64_t kept = MOST_SCRIPTS / 2; scripts->bytes > MOST_BYTES || scripts->by_key.len > MOST_SCRIPTS;
	     kept /= 2)
		forget_before(scripts, scripts->uses < kept ? 0 : scripts->uses + 1 - kept);
}

struct line_finder {
	struct u32_vec *starts;
	uint32_t position, last;
};

static void find_lines(void *context, const void *units, size_t count, bool is_wide)
{
	struct line_finder *finder = context;

	for (size_t i = 0; i < count; i++) {
		uint32_t unit = is_wide ? ((const uint16_t *)units)[i] : ((const uint8_t *)units)[i];

		finder->position++;
		if (unit == '\n' && finder->last == '\r')
			vec_last(finder->starts)++;
		else if ((unit == '\n' || unit == '\r' || unit == 0x2028 || unit == 0x2029) &&
			 finder->starts->len < MOST_LINES)
			vec_push(finder->starts, finder->position);
		finder->last = unit;
	}
}

static struct script *read_script(const struct v8_heap *heap, uint64_t address, uint64_t id)
{
	uint64_t name = heap_field(heap, address, V8_SCRIPT_NAME), source = heap_field(heap, address, V8_SCRIPT_SOURCE);
	AUTO_FREE char *url = heap_name(heap, name);
	int64_t offsets = heap->layout->at[V8_SCRIPT_LINE_OFFSET];
	struct script script = { .line_offset = v8_number(heap_word(heap, address, offsets)),
				 .column_offset = v8_number(heap_word(heap, address, offsets + 8)) };

	script.has_lines = heap_string_each(heap, source, LONGEST_SOURCE, find_lines,
					    &(struct line_finder){ &script.line_starts }) &&
			   script.line_starts.len < MOST_LINES;
	/* A string that has moved may have been overwritten. The ID shows that reads still work, and of this script. */
	if (!url || heap_field(heap, address, V8_SCRIPT_NAME) != name ||
	    heap_field(heap, address, V8_SCRIPT_SOURCE) != source || heap_field(heap, address, V8_SCRIPT_ID) != id) {
		vec_free(&script.line_starts);
		return NULL;
	}
	script.name = mem_string(url + (text_starts_with(url, "file://") ? strlen("file://") : 0));
	return mem_copy(&script, sizeof(script));
}

const struct script *scripts_find(struct scripts *scripts, const struct v8_heap *heap, uint64_t isolate,
				  uint64_t address)
{
	uint64_t id = heap_field(heap, address, V8_SCRIPT_ID), key = mix(isolate, id);
	struct script **known = table_get(&scripts->by_key, &key);

	/* Nothing is trimmed while one code object is read, and it may name thousands of scripts. */
	if (!known && scripts->bytes > 4 * (size_t)MOST_BYTES)
		return NULL;
	struct script *script = known ? *known : read_script(heap, address, id) ?: read_script(heap, address, id);
	if (!script)
		return NULL;
	script->last_used = ++scripts->uses;
	if (!known) {
		scripts->bytes += size_of(script);
		*(struct script **)table_put(&scripts->by_key, &key, NULL) = script;
	}
	return script;
}

struct source_place script_place(const struct script *script, int64_t position)
{
	size_t low = 0, high = script->line_starts.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (script->line_starts.items[middle] <= position)
			low = middle + 1;
		else
			high = middle;
	}
	int64_t line = 1 + (int64_t)low + script->line_offset;
	int64_t column = 1 + position + (low ? -(int64_t)script->line_starts.items[low - 1] : script->column_offset);
	if (!script->has_lines || position < 0 || line < 1)
		return (struct source_place){ 0 };
	return (struct source_place){ (uint32_t)line, column < 1 ? 0 : (uint32_t)column };
}
