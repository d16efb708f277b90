#include "runtimes/v8/code.h"

#include "runtimes/v8/calls.h"

enum { MOST_INLININGS = 4096, DEEPEST_INLINING = 256, LARGEST_BYTECODE = 16 << 20, WIDTH_PREFIXES = 2 };

/* A SourcePosition has a bit for those that are not in a script, and then 1 plus the position and 1 plus the inlining.
 */
static bool read_position(const struct js_code *code, uint64_t position, struct js_site *site)
{
	site->inlining = position >> 31 & 0xffff;
	if (position & 1 || site->inlining > code->inlinings.len)
		return false;
	uint32_t function = site->inlining ? code->inlinings.items[site->inlining - 1].function : 0;
	site->line =
		script_place(code->functions.items[function].script, (int64_t)(position >> 1 & 0x3fffffff) - 1).line;
	return true;
}

static uint64_t unfold(uint64_t coded)
{
	return coded >> 1 ^ -(coded & 1);
}

/* An entry has the changes of the offset and of the position. The first is at -1, for the function's entry. */
static bool read_sites(const struct v8_heap *heap, uint64_t table, const struct v8_head *head, struct js_code *code)
{
	AUTO_VEC struct byte_vec bytes = { 0 };
	unsigned flag_bits = heap->layout->at[V8_POSITION_FLAG_BITS] & 7;
	uint64_t offset = UINT64_MAX, position = 0;

	if (!heap_bytes(heap, table, &bytes) || !heap_bytes_match(heap, &bytes, head))
		return false;
	for (struct cursor cursor = cursor_over(bytes.items, bytes.len); cursor_left(&cursor);) {
		offset += cursor_uleb(&cursor) >> (flag_bits ?: 1);
		position += unfold(cursor_uleb(&cursor));
		struct js_site site = { offset == UINT64_MAX ? 0 : (uint32_t)offset };

		if (!cursor.failed && read_position(code, position, &site) &&
		    (!code->sites.len || vec_last(&code->sites).inlining != site.inlining ||
		     vec_last(&code->sites).line != site.line))
			vec_push(&code->sites, site);
	}
	return true;
}

static bool add_function(const struct v8_reader *reader, uint64_t shared, struct table *known, struct js_code *code,
			 uint32_t *number)
{
	bool is_new;

	*number = table_insert(known, &shared, &is_new);
	if (is_new)
		vec_push(&code->functions, { 0 });
	return !is_new || (*number <= MOST_INLININGS && js_function_read(reader, shared, &vec_last(&code->functions)));
}

/* The callee is given as an index into the code's literals, or as -1 if it is the function itself. */
static bool read_inlinings(const struct v8_reader *reader, const struct v8_record *record, struct table *known,
			   struct js_code *code)
{
	const struct v8_heap *heap = &reader->heap;
	uint64_t data = record->code_data, literals = heap_element(heap, data, heap->layout->at[V8_DATA_LITERALS]);
	AUTO_VEC struct byte_vec bytes = { 0 };

	if (!heap_bytes(heap, heap_element(heap, data, heap->layout->at[V8_DATA_INLININGS]), &bytes) ||
	    !heap_bytes_match(heap, &bytes, &record->inlinings))
		return false;
	for (struct cursor cursor = cursor_over(bytes.items, bytes.len); cursor_left(&cursor);) {
		uint64_t position = cursor_u64(&cursor);
		int32_t index = (int32_t)cursor_u64(&cursor);
		struct js_inlining inlining = { 0 };

		if (code->inlinings.len == MOST_INLININGS || !read_position(code, position, &inlining.caller) ||
		    (index != -1 &&
		     !add_function(reader, heap_element(heap, literals, index), known, code, &inlining.function)))
			return false;
		vec_push(&code->inlinings, inlining);
	}
	return true;
}

struct call_adder {
	const struct v8_reader *reader;
	struct table *known;
	struct js_code *code;
};

static bool add_call(void *context, uint32_t offset, const struct u64_vec *functions)
{
	const struct call_adder *adder = context;
	struct js_code *code = adder->code;
	struct js_site site = { offset - 1 };

	for (size_t i = 1; i < functions->len; i++) {
		struct js_inlining inlining = { .caller = site };

		if (!add_function(adder->reader, functions->items[i], adder->known, code, &inlining.function))
			return false;
		vec_push(&code->inlinings, inlining);
		site.inlining = (uint32_t)code->inlinings.len;
	}
	vec_push(&code->sites, site);
	vec_push(&code->sites, { offset });
	return true;
}

static int compare_sites(const void *left, const void *right)
{
	return COMPARE(((const struct js_site *)left)->offset, ((const struct js_site *)right)->offset);
}

static bool read_calls_if_need_be(const struct v8_reader *reader, const struct v8_record *record, struct table *known,
				  struct js_code *code)
{
	const int16_t *at = reader->heap.layout->at;

	if (!code->inlinings.len)
		return true;
	/* Once code has been given up, its calls return to exits at its end, which have no positions. */
	if (code->sites.len) {
		code->unknown_from =
			(uint32_t)v8_number(heap_element(&reader->heap, record->code_data, at[V8_DATA_EXITS]));
		return true;
	}
	if (!at[V8_DATA_FIRST_EXIT] ||
	    (heap_field(&reader->heap, record->code, V8_CODE_FLAGS) & at[V8_KIND_MASK]) != at[V8_KIND_BASELINE] + 1U) {
		code->unknown_from = 1;
		return true;
	}
	bool is_read = v8_calls_each(&reader->heap, record->code, record->code_data, add_call,
				     &(struct call_adder){ reader, known, code });
	vec_sort(&code->sites, compare_sites);
	return is_read;
}

static uint64_t bytecode_in(const struct v8_heap *heap, uint64_t data)
{
	data = heap_is(heap, data, V8_TYPE_CODE) ? heap_field(heap, data, V8_CODE_DATA) : data;
	data = heap_is(heap, data, V8_TYPE_INTERPRETER_DATA) ? heap_word(heap, data, 8) : data;
	return heap_is(heap, data, V8_TYPE_BYTECODE) ? data : 0;
}

static struct js_site site_at(const struct js_code *code, uint32_t offset)
{
	size_t low = 0, high = code->sites.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (code->sites.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? code->sites.items[low - 1] : (struct js_site){ 0 };
}

/* The first two bytecodes are prefixes that widen the next. */
static bool skip_bytecode(struct cursor *bytecodes, struct cursor sizes)
{
	uint8_t first = cursor_u8(bytecodes);
	size_t count = sizes.size / (WIDTH_PREFIXES + 1);

	cursor_seek(&sizes, first < WIDTH_PREFIXES ? (first + 1) * count + cursor_u8(bytecodes) : first);
	return cursor_take(bytecodes, cursor_u8(&sizes) - 1ULL);
}

/* Baseline code lists the size of its prologue, and then that of the instructions for each bytecode. */
static void move_sites_to_baseline(const struct v8_heap *heap, uint64_t bytecode, uint64_t table, struct js_code *code)
{
	AUTO_VEC struct byte_vec bytecodes = { 0 }, sizes = { 0 }, lengths = { 0 };
	struct js_code moved = { 0 };

	memory_append(heap->memory, heap->layout->bytecode_sizes,
		      heap->layout->bytecode_count * (WIDTH_PREFIXES + 1ULL), LARGEST_BYTECODE, &sizes);
	memory_append(heap->memory, bytecode - 1 + heap->layout->at[V8_BYTECODE_START],
		      (uint32_t)v8_number(heap_field(heap, bytecode, V8_ARRAY_LENGTH)), LARGEST_BYTECODE, &bytecodes);
	heap_bytes(heap, table, &lengths);
	struct cursor next = cursor_over(bytecodes.items, bytecodes.len),
		      length = cursor_over(lengths.items, lengths.len);
	for (uint64_t offset = cursor_uleb(&length); cursor_left(&length); offset += cursor_uleb(&length)) {
		uint32_t line = site_at(code, (uint32_t)next.at).line;

		line = skip_bytecode(&next, cursor_over(sizes.items, sizes.len)) ? line : 0;
		if (!moved.sites.len || vec_last(&moved.sites).line != line)
			vec_push(&moved.sites, { (uint32_t)offset, 0, line });
	}
	vec_free(&code->sites);
	code->sites = moved.sites;
}

/* V8 makes a function's table of positions only when it needs one. */
static void read_bytecode_sites(const struct v8_heap *heap, const struct v8_record *record, struct js_code *code)
{
	uint64_t bytecode = bytecode_in(heap, heap_field(heap, record->shared, V8_SHARED_DATA));
	uint64_t table = heap_field(heap, bytecode, V8_BYTECODE_POSITIONS);

	if (heap_is(heap, table, V8_TYPE_POSITIONS) && read_sites(heap, table, &(struct v8_head){ 0 }, code) &&
	    code->kind == V8_BASELINE)
		move_sites_to_baseline(heap, bytecode, heap_field(heap, record->code, V8_CODE_POSITIONS), code);
}

bool js_code_read(const struct v8_reader *reader, const struct v8_record *record, struct js_code *code)
{
	const struct v8_heap *heap = &reader->heap;
	AUTO_TABLE struct table known = TABLE_OF_KEYS(uint64_t);
	uint32_t first;

	if (!add_function(reader, record->shared, &known, code, &first) ||
	    code->functions.items[0].script_id != record->script || code->functions.items[0].number != record->function)
		return false;
	if (code->kind != V8_OPTIMISED) {
		read_bytecode_sites(heap, record, code);
		return true;
	}
	return read_inlinings(reader, record, &known, code) &&
	       read_sites(heap, heap_field(heap, record->code, V8_CODE_POSITIONS), &record->positions, code) &&
	       read_calls_if_need_be(reader, record, &known, code) &&
	       heap_field(&reader->live, record->code, V8_CODE_DATA) == record->code_data;
}

void js_code_deinit(struct js_code *code)
{
	vec_each (function, &code->functions)
		js_function_deinit(function);
	vec_free(&code->functions);
	vec_free(&code->inlinings);
	vec_free(&code->sites);
}

void js_code_frames(const struct js_code *code, uint32_t position, const struct runtime_options *options,
		    struct profile *profile, struct u32_vec *frames)
{
	bool is_interpreted = code->kind == V8_FUNCTION && position != V8_COMPILED;
	struct js_site chain[DEEPEST_INLINING] = { { 0 } };
	size_t depth = 1;
	bool is_unknown = code->unknown_from && position + 1 >= code->unknown_from;

	if (!is_unknown && (code->kind != V8_FUNCTION || (is_interpreted && position)))
		chain[0] = site_at(code, position - is_interpreted);
	for (; chain[depth - 1].inlining && depth < ARRAY_LEN(chain); depth++)
		chain[depth] = code->inlinings.items[chain[depth - 1].inlining - 1].caller;
	for (size_t i = depth; i-- > (options->no_inline ? depth - 1 : 0);) {
		uint32_t function = chain[i].inlining ? code->inlinings.items[chain[i].inlining - 1].function : 0;
		struct frame frame = js_function_frame(&code->functions.items[function], profile);

		frame.line = options->lines ? chain[i].line : 0;
		frame.kind = is_interpreted ? FRAME_INTERPRETED : FRAME_JIT;
		frame.inlined = i + 1 < depth;
		vec_push(frames, profile_add_frame(profile, &frame));
	}
	if (is_unknown && !options->no_inline)
		vec_push(frames, profile_add_marker(profile, "[unknown inlining]"));
}
