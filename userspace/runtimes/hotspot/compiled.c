#include "runtimes/hotspot/compiled.h"

enum { LARGEST_PART = 8 << 20, MOST_METHODS = 4096, MOST_LINES = 1 << 20, DEEPEST_INLINING = 256 };

/* From JDK 23 on, the tables are outside the blob, and in another order. */
struct tables {
	uint64_t sites, sites_end, scopes, scopes_end, metadata;
};

static struct tables find_tables(const struct jvm *jvm, uint64_t blob)
{
	struct tables tables;

	if (jvm_has(jvm, JVM_NMETHOD_DEPENDENCIES)) {
		tables.scopes = jvm_place(jvm, blob, JVM_NMETHOD_SCOPES);
		tables.sites = tables.scopes_end = jvm_place(jvm, blob, JVM_NMETHOD_SITES);
		tables.sites_end = jvm_place(jvm, blob, JVM_NMETHOD_DEPENDENCIES);
		tables.metadata = jvm_place(jvm, blob, JVM_NMETHOD_METADATA);
		return tables;
	}
	uint64_t data = jvm_get(jvm, blob, JVM_NMETHOD_IMMUTABLE_DATA);
	tables.sites = data + jvm_get(jvm, blob, JVM_NMETHOD_SITES);
	tables.scopes = tables.sites_end = data + jvm_get(jvm, blob, JVM_NMETHOD_SCOPES);
	tables.scopes_end = data + jvm_get(jvm, blob, JVM_NMETHOD_IMMUTABLE_SIZE);
	tables.metadata =
		jvm_has(jvm, JVM_BLOB_MUTABLE_DATA)
			? jvm_get(jvm, blob, JVM_BLOB_MUTABLE_DATA) + jvm_get(jvm, blob, JVM_BLOB_RELOCATION_SIZE)
			: jvm_place(jvm, blob, JVM_BLOB_CODE_END) + jvm_get(jvm, blob, JVM_NMETHOD_METADATA);
	return tables;
}

static uint32_t site_field(const struct jvm *jvm, struct cursor site, enum hotspot_field field)
{
	cursor_seek(&site, jvm_value(jvm, field));
	return cursor_u32(&site);
}

bool compiled_read_code(const struct jvm *jvm, uint64_t blob, struct compiled *compiled)
{
	struct tables tables = find_tables(jvm, blob);
	uint64_t code = jvm_place(jvm, blob, JVM_BLOB_CODE);
	AUTO_VEC struct byte_vec sites = { 0 };

	compiled->blob = blob;
	compiled->code_start = (uint32_t)(code - blob);
	compiled->frame_complete = compiled->code_start + (uint32_t)jvm_get(jvm, blob, JVM_BLOB_FRAME_COMPLETE);
	compiled->stubs = (uint32_t)jvm_get(jvm, blob, JVM_NMETHOD_STUBS);
	compiled->frame_size = (uint32_t)jvm_get(jvm, blob, JVM_BLOB_FRAME_WORDS) * 8;
	if (!jvm_value(jvm, JVM_SITE) ||
	    !memory_append(jvm->memory, code, jvm_place(jvm, blob, JVM_BLOB_CODE_END) - code, LARGEST_PART,
			   &compiled->code) ||
	    !memory_append(jvm->memory, tables.sites, tables.sites_end - tables.sites, LARGEST_PART, &sites))
		return false;
	for (struct cursor cursor = cursor_over(sites.items, sites.len); cursor_left(&cursor);) {
		struct cursor site = cursor_split(&cursor, jvm_value(jvm, JVM_SITE));
		uint32_t scope = site_field(jvm, site, JVM_SITE_SCOPE);

		/* Those without a scope only mark the ends of the table. */
		if (scope)
			vec_push(&compiled->sites,
				 { compiled->code_start + site_field(jvm, site, JVM_SITE_OFFSET), scope });
	}
	return true;
}

struct scope_reader {
	const struct jvm *jvm;
	struct compiled *compiled;
	uint64_t metadata;
	struct byte_vec bytes;
	struct table scopes; /* the JVM's offsets; an entry's number is that of the scope */
	struct table methods; /* their addresses, likewise */
	size_t lines; /* of all the methods */
};

static uint32_t add_method(struct scope_reader *reader, uint64_t address)
{
	bool is_new;
	uint32_t number = table_insert(&reader->methods, &address, &is_new);

	if (!is_new)
		return number;
	vec_push(&reader->compiled->methods, { 0 });
	struct java_method *method = &vec_last(&reader->compiled->methods);
	if (number >= MOST_METHODS || !java_method_read(reader->jvm, address, method))
		return NO_SCOPE;
	reader->lines += method->lines.len;
	return reader->lines <= MOST_LINES ? number : NO_SCOPE;
}

/* A scope is its caller's offset, an index from 1 into the metadata, and 1 plus the bytecode's index. The list grows
 * while it is read. A caller is written before its callee, so no chain can be a ring. */
static bool read_scopes(struct scope_reader *reader)
{
	for (size_t i = 0; i < reader->scopes.len; i++) {
		struct cursor cursor = cursor_over(reader->bytes.items, reader->bytes.len);
		uint32_t offset = *(const uint32_t *)table_key(&reader->scopes, i);

		cursor_seek(&cursor, offset);
		uint32_t caller = jvm_next_number(reader->jvm, &cursor), index = jvm_next_number(reader->jvm, &cursor);
		struct java_scope scope = {
			.caller = caller ? table_insert(&reader->scopes, &caller, NULL) : NO_SCOPE,
			.method = add_method(reader, jvm_word(reader->jvm, reader->metadata + (index - 1ULL) * 8)),
			.bytecode = (int32_t)(jvm_next_number(reader->jvm, &cursor) - 1),
		};

		if (cursor.failed || caller >= offset || scope.method == NO_SCOPE)
			return false;
		vec_push(&reader->compiled->scopes, scope);
	}
	return true;
}

bool compiled_read_methods(const struct jvm *jvm, struct compiled *compiled)
{
	struct tables tables = find_tables(jvm, compiled->blob);
	struct scope_reader reader = { jvm, compiled, tables.metadata, .scopes = TABLE_OF_KEYS(uint32_t),
				       .methods = TABLE_OF_KEYS(uint64_t) };

	vec_each (site, &compiled->sites)
		site->scope = table_insert(&reader.scopes, &site->scope, NULL);
	bool is_read = add_method(&reader, jvm_get(jvm, compiled->blob, JVM_NMETHOD_METHOD)) != NO_SCOPE &&
		       memory_append(jvm->memory, tables.scopes, tables.scopes_end - tables.scopes, LARGEST_PART,
				     &reader.bytes) &&
		       read_scopes(&reader);

	vec_free(&reader.bytes);
	table_deinit(&reader.scopes);
	table_deinit(&reader.methods);
	return is_read;
}

void compiled_deinit(struct compiled *compiled)
{
	vec_each (method, &compiled->methods)
		java_method_deinit(method);
	vec_free(&compiled->methods);
	vec_free(&compiled->scopes);
	vec_free(&compiled->sites);
	vec_free(&compiled->code);
}

const struct java_site *compiled_site_after(const struct compiled *compiled, uint32_t offset)
{
	size_t low = 0, high = compiled->sites.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compiled->sites.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < compiled->sites.len ? &compiled->sites.items[low] : NULL;
}

void compiled_frames(const struct compiled *compiled, uint32_t position, const struct runtime_options *options,
		     struct profile *profile, struct u32_vec *frames)
{
	enum hotspot_guess guess = HOTSPOT_GUESS(position);
	bool is_in_body = HOTSPOT_PLACE(position) >= compiled->frame_complete && (!guess || guess == HOTSPOT_FULL);
	const struct java_site *site = is_in_body ? compiled_site_after(compiled, HOTSPOT_PLACE(position)) : NULL;
	struct java_scope chain[DEEPEST_INLINING] = { { NO_SCOPE, 0, -1 } };
	size_t depth = !site;

	for (uint32_t at = site ? site->scope : NO_SCOPE; at != NO_SCOPE && depth < ARRAY_LEN(chain);
	     at = chain[depth++].caller)
		chain[depth] = compiled->scopes.items[at];
	for (size_t i = depth; i-- > (options->no_inline ? depth - 1 : 0);) {
		struct frame frame = java_method_frame(&compiled->methods.items[chain[i].method], chain[i].bytecode,
						       options, profile);

		frame.kind = FRAME_JIT;
		frame.inlined = i + 1 < depth;
		vec_push(frames, profile_add_frame(profile, &frame));
	}
}
