#include "runtimes/ruby/code.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"

enum { ISEQ_RESCUE = 4, ISEQ_ENSURE = 5, ISEQ_EVAL = 6, MOST_NESTED_CLAUSES = 32, LARGEST_TABLE = 1 << 20 };
/* The index has nine counts of 7 bits in each of its first six words. Blocks follow: a count, seven more of 9 bits for
 * the words of the block, and those eight words, with a bit for each position. */
enum { COUNTS_IN_WORD = 9, DIRECT_WORDS = 6, DIRECT = 54, BLOCK_POSITIONS = 512, BLOCK_BYTES = 80 };

void ruby_code_destroy(struct ruby_code *code)
{
	if (!code)
		return;
	free(code->name);
	free(code->file);
	vec_free(&code->lines);
	vec_free(&code->index);
	free(code);
}

DEFINE_AUTO(ruby_code)

static void read_lines(const struct ruby_reader *reader, uint64_t body, uint64_t size, struct ruby_code *code)
{
	const struct ruby_layout *at = &reader->process->at;
	uint64_t count = memory_number(reader->memory, body + at->body_line_count, 4);
	uint64_t blocks = size < DIRECT ? 0 : (size - DIRECT + BLOCK_POSITIONS - 1) / BLOCK_POSITIONS;
	uint64_t words = size < DIRECT ? (size + COUNTS_IN_WORD - 1) / COUNTS_IN_WORD : DIRECT_WORDS;
	AUTO_VEC struct byte_vec entries = { 0 };

	if (!memory_append(reader->memory, ruby_word(reader, body + at->body_lines), count * at->line_size,
			   LARGEST_TABLE, &entries))
		return;
	struct cursor cursor = cursor_over(entries.items, entries.len);
	while (cursor_left(&cursor)) {
		struct cursor entry = cursor_split(&cursor, at->line_size);

		vec_push(&code->lines, cursor_u32(&entry));
	}
	if (count > 1)
		memory_append(reader->memory, ruby_word(reader, body + at->body_line_index),
			      8 * words + BLOCK_BYTES * blocks, LARGEST_TABLE, &code->index);
}

/* Goes outwards from code of the types from ISEQ_RESCUE to `last`. */
static uint64_t enclosing_body(const struct ruby_reader *reader, uint64_t body, uint64_t last)
{
	for (int i = 0; i < MOST_NESTED_CLAUSES; i++) {
		uint64_t type = memory_number(reader->memory, body + offsetof(struct ruby_body, type), 4);
		uint64_t parent = ruby_word(reader, body + reader->process->at.body_parent);

		if (type < ISEQ_RESCUE || type > last || !parent)
			break;
		body = ruby_word(reader, parent + offsetof(struct ruby_iseq, body));
	}
	return body;
}

/* `rescue` and `ensure` clauses are compiled apart, but are no functions to whoever wrote them. An `eval` has a file of
 * its own, and the name of the code around it. A block's label is "block in " or the like, and then its method's. */
static bool read_names(const struct ruby_reader *reader, uint64_t body, const char *qualifier, struct ruby_code *code)
{
	const struct ruby_layout *at = &reader->process->at;

	body = enclosing_body(reader, body, ISEQ_ENSURE);
	uint64_t named = enclosing_body(reader, body, ISEQ_EVAL) + at->body_location;
	AUTO_FREE char *label = ruby_string(reader, ruby_word(reader, named + offsetof(struct ruby_location, label)));
	AUTO_FREE char *base =
		ruby_string(reader, ruby_word(reader, named + offsetof(struct ruby_location, base_label)));
	code->file =
		ruby_path(reader, ruby_word(reader, body + at->body_location + offsetof(struct ruby_location, path)));
	if (!label || !base || !code->file)
		return false;
	int32_t line = (int32_t)memory_number(reader->memory, body + at->body_first_line, 4) >> !!at->first_line_shift;
	code->first_line = line > 0 ? (uint32_t)line : 0;
	code->name = text_ends_with(label, base)
			     ? mem_printf("%.*s%s%s", (int)(strlen(label) - strlen(base)), label, qualifier, base)
			     : TAKE(label);
	return true;
}

struct ruby_code *ruby_code_read(const struct ruby_reader *reader, const struct ruby_record *record)
{
	AUTO(ruby_code) code = mem_alloc(sizeof(*code));
	AUTO_FREE char *qualifier = ruby_qualifier(reader, record->owner);
	struct ruby_body body;

	if (!record->body) {
		AUTO_FREE char *name = ruby_id_name(reader, record->id);

		code->name = name ? mem_printf("%s%s", qualifier, name) : NULL;
		return name ? TAKE(code) : NULL;
	}
	if (!memory_read(reader->memory, record->body, &body, sizeof(body)) ||
	    ruby_body_identity(&body, &reader->process->at) != record->identity ||
	    !read_names(reader, record->body, qualifier, code))
		return NULL;
	if (record->wants_lines)
		read_lines(reader, record->body, body.size, code);
	return TAKE(code);
}

/* How many runs begin at or before a position; 0 if the index does not say. */
static uint64_t count_runs(const struct ruby_code *code, uint32_t position)
{
	struct cursor index = cursor_over(code->index.items, code->index.len);

	if (position < DIRECT) {
		cursor_seek(&index, position / COUNTS_IN_WORD * 8ULL);
		return cursor_u64(&index) >> position % COUNTS_IN_WORD * 7 & 0x7f;
	}
	position -= DIRECT;
	uint64_t word = position % BLOCK_POSITIONS / 64;

	cursor_seek(&index, 8ULL * DIRECT_WORDS + (uint64_t)position / BLOCK_POSITIONS * BLOCK_BYTES);
	uint64_t count = (uint32_t)cursor_u64(&index), counts = cursor_u64(&index);
	cursor_take(&index, 8 * word);
	count += word ? counts >> (word - 1) * 9 & 0x1ff : 0;
	count += (uint64_t)__builtin_popcountll(cursor_u64(&index) << (63 - position % 64));
	return index.failed ? 0 : count;
}

uint32_t ruby_code_line(const struct ruby_code *code, uint32_t position)
{
	uint64_t runs = code->lines.len == 1 ? 1 : count_runs(code, position - (position > 0));

	return runs && runs <= code->lines.len && code->lines.items[runs - 1] <= INT32_MAX ? code->lines.items[runs - 1]
											   : 0;
}
