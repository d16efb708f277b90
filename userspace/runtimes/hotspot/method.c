#include "runtimes/hotspot/method.h"

#include <sys/param.h>

enum { HAS_LINES = 1, LARGEST_TABLES = 1 << 20, LONG_ENTRY = 0xff };

/* A hidden class, such as a lambda's, ends in an address that differs in every run. */
static void tidy_class(char *name)
{
	char *address = strstr(name, "+0x") ?: strstr(name, "/0x");

	if (address)
		*address = 0;
	for (char *at = name; (at = strchr(at, '/'));)
		*at = '.';
}

/* A class names only its file, which by convention lies in the folder of its package. */
static char *read_file(const struct jvm *jvm, uint64_t pool, uint64_t class, const char *class_name)
{
	AUTO_FREE char *file = jvm_pool_symbol(
		jvm, pool, jvm_get(jvm, pool, JVM_POOL_SOURCE) ?: jvm_get(jvm, class, JVM_CLASS_SOURCE));

	return file ? mem_printf("%.*s%s", (int)(basename(class_name) - class_name), class_name, file) : NULL;
}

static uint32_t next_change(const struct jvm *jvm, struct cursor *cursor)
{
	uint32_t coded = jvm_next_number(jvm, cursor);

	return coded >> 1 ^ -(coded & 1);
}

/* The table follows the bytecodes. Most entries are one byte, with the changes of both numbers. */
static void read_lines(const struct jvm *jvm, uint64_t constant, struct java_method *method)
{
	uint64_t start = jvm_value(jvm, JVM_CONST_METHOD) + jvm_get(jvm, constant, JVM_CONST_METHOD_CODE_SIZE);
	AUTO_VEC struct byte_vec table = { 0 };
	struct java_line entry = { 0 };

	if (!(jvm_get(jvm, constant, JVM_CONST_METHOD_FLAGS) & HAS_LINES) ||
	    !memory_append(jvm->memory, constant + start, jvm_get(jvm, constant, JVM_CONST_METHOD_WORDS) * 8 - start,
			   LARGEST_TABLES, &table))
		return;
	struct cursor cursor = cursor_over(table.items, table.len);
	for (uint8_t byte; (byte = cursor_u8(&cursor));) {
		entry.bytecode += byte == LONG_ENTRY ? next_change(jvm, &cursor) : byte >> 3U;
		entry.line += byte == LONG_ENTRY ? next_change(jvm, &cursor) : byte & 7U;
		method->first_line = method->first_line ?: entry.line;
		vec_push(&method->lines, entry);
	}
}

bool java_method_read(const struct jvm *jvm, uint64_t address, struct java_method *method)
{
	uint64_t constant = jvm_get(jvm, address, JVM_METHOD_CONSTANT_PART);
	uint64_t pool = jvm_get(jvm, constant, JVM_CONST_METHOD_POOL), class = jvm_get(jvm, pool, JVM_POOL_CLASS);
	uint64_t name_index = jvm_get(jvm, constant, JVM_CONST_METHOD_NAME);
	uint64_t descriptor_index = jvm_get(jvm, constant, JVM_CONST_METHOD_SIGNATURE);
	AUTO_FREE char *class_name = jvm_symbol(jvm, jvm_get(jvm, class, JVM_CLASS_NAME));
	AUTO_FREE char *name = jvm_pool_symbol(jvm, pool, name_index);

	*method = (struct java_method){ 0 };
	if (!class_name || !name)
		return false;
	method->identity = hotspot_method_identity(pool, jvm_get(jvm, constant, JVM_CONST_METHOD_CODE_SIZE), name_index,
						   descriptor_index);
	method->descriptor = jvm_pool_symbol(jvm, pool, descriptor_index);
	method->file = read_file(jvm, pool, class, class_name);
	tidy_class(class_name);
	method->name = mem_printf("%s.%s", class_name, name);
	read_lines(jvm, constant, method);
	return true;
}

void java_method_deinit(struct java_method *method)
{
	free(method->name);
	free(method->descriptor);
	free(method->file);
	vec_free(&method->lines);
}

/* As the JVM has it: an exact entry, or else the last of those that start latest before the bytecode. */
static uint32_t line_at(const struct java_method *method, int32_t bytecode)
{
	struct java_line best = { 0 };

	vec_each (entry, &method->lines) {
		if (entry->bytecode == bytecode)
			return entry->line;
		if (entry->bytecode < bytecode && entry->bytecode >= best.bytecode)
			best = *entry;
	}
	return best.line;
}

static void append_text(struct byte_vec *text, const char *more)
{
	vec_append(text, more, strlen(more));
}

/* Appends the type that a descriptor starts with, as source code spells it, and returns the rest. */
static const char *append_type(struct byte_vec *text, const char *descriptor)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const primitives[] = {
		"byte", "char", "double", "float", "int", "long", "short", "boolean"
	};
	size_t dimensions = strspn(descriptor, "[");
	const char *type = descriptor + dimensions, *letter = *type ? strchr(letters, *type) : NULL;
	size_t length = letter ? 0 : strcspn(type, ";");

	if (letter)
		append_text(text, primitives[letter - letters]);
	for (size_t i = 1; i < length; i++)
		vec_push(text, type[i] == '/' ? '.' : type[i]);
	while (dimensions--)
		append_text(text, "[]");
	return type + length + !!type[length];
}

static char *name_with_parameters(const struct java_method *method)
{
	struct byte_vec text = { 0 };

	append_text(&text, method->name);
	append_text(&text, "(");
	for (const char *at = method->descriptor + 1; *at && *at != ')';) {
		append_text(&text, at > method->descriptor + 1 ? ", " : "");
		at = append_type(&text, at);
	}
	vec_append(&text, ")", 2);
	return text.items;
}

struct frame java_method_frame(const struct java_method *method, int32_t bytecode,
			       const struct runtime_options *options, struct profile *profile)
{
	AUTO_FREE char *whole = options->signatures && method->descriptor ? name_with_parameters(method) : NULL;

	return (struct frame){
		.name = profile_add_string(profile, whole ?: method->name),
		.module = profile_add_string(profile, JAVA_MODULE),
		.file = profile_add_string(profile, method->file),
		.start_line = method->first_line,
		.line = options->lines ? line_at(method, bytecode) : 0,
	};
}
