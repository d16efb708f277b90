#include "runtimes/v8/function.h"

/* Of a ScopeInfo's flags. With so many variables, a table of their names replaces the list. */
enum { HAS_CLASS_VARIABLE = 1 << 10, FUNCTION_VARIABLE = 3 << 12, HAS_INFERRED_NAME = 1 << 14, MANY_VARIABLES = 75 };
enum { POSITION_SLOT = 3 };

static uint64_t scope_slot(const struct v8_heap *heap, uint64_t scope, int64_t index)
{
	return heap_word(heap, scope, 8 + 8 * index);
}

/* After its variables, a function's scope has its name, the name that V8 inferred, and before V8 13 its position. */
static char *read_name(const struct v8_heap *heap, uint64_t scope, int64_t *position)
{
	int32_t flags = v8_number(scope_slot(heap, scope, 0));
	int64_t locals = v8_number(scope_slot(heap, scope, heap->layout->at[V8_SCOPE_LOCAL_COUNT]));
	int64_t first = heap->layout->at[V8_SCOPE_LOCALS];
	int64_t name = first + (locals < MANY_VARIABLES ? locals : 1) + locals + !!(flags & HAS_CLASS_VARIABLE);
	int64_t inferred = name + (flags & FUNCTION_VARIABLE ? 2 : 0), after = inferred + !!(flags & HAS_INFERRED_NAME);
	uint64_t string = flags & FUNCTION_VARIABLE ? scope_slot(heap, scope, name) : 0;
	/* A dead function may still be whole when its name has been freed. */
	bool is_gone = string & 1 && heap_type(heap, string) >= heap->layout->at[V8_FIRST_NON_STRING];
	char *text = is_gone ? NULL : heap_name(heap, string);

	*position = v8_number(scope_slot(heap, scope, first > POSITION_SLOT ? POSITION_SLOT : after));
	if (!text || *text || !(flags & HAS_INFERRED_NAME))
		return text;
	free(text);
	return heap_name(heap, scope_slot(heap, scope, inferred));
}

static uint64_t script_of(const struct v8_heap *heap, uint64_t shared)
{
	uint64_t script = heap_field(heap, shared, V8_SHARED_SCRIPT);

	return heap_is(heap, script, V8_TYPE_DEBUG_INFO) ? heap_field(heap, script, V8_DEBUG_INFO_SCRIPT) : script;
}

bool js_function_read(const struct v8_reader *reader, uint64_t shared, struct js_function *function)
{
	const struct v8_heap *heap = &reader->heap;
	uint64_t scope = heap_field(heap, shared, V8_SHARED_NAME), script = script_of(heap, shared);
	int64_t position;

	*function = (struct js_function){ 0 };
	if (!heap_is(heap, shared, V8_TYPE_SHARED) || !heap_is(heap, scope, V8_TYPE_SCOPE) ||
	    !heap_is(heap, script, V8_TYPE_SCRIPT))
		return false;
	function->name = read_name(heap, scope, &position);
	function->script_id = (uint32_t)v8_number(heap_field(heap, script, V8_SCRIPT_ID));
	function->number = (uint32_t)heap_word(heap, shared, heap->layout->at[V8_SHARED_FLAGS] + 4);
	function->script = scripts_find(reader->scripts, &reader->live, reader->isolate, script);
	if (!function->name || !function->script)
		return false;
	function->file = mem_string(function->script->name);
	function->start = script_place(function->script, position);
	/* Had any of it been moved or freed meanwhile, one of these would have changed. */
	return heap_field(&reader->live, shared, V8_SHARED_NAME) == scope &&
	       script_of(&reader->live, shared) == script &&
	       (uint32_t)v8_number(heap_field(&reader->live, script, V8_SCRIPT_ID)) == function->script_id;
}

void js_function_deinit(struct js_function *function)
{
	free(function->name);
	free(function->file);
}

struct frame js_function_frame(const struct js_function *function, struct profile *profile)
{
	return (struct frame){
		.name = profile_add_string(profile, *function->name ? function->name : "(anonymous)"),
		.module = profile_add_string(profile, JAVASCRIPT_MODULE),
		.file = profile_add_string(profile, function->file),
		.start_line = function->start.line,
		.start_column = function->start.column,
	};
}
