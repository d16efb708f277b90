#include "symbols/kernel/kallsyms.h"

#include "base/text.h"
#include "base/vec.h"
#include "symbols/names.h"

#include <errno.h>
#include <stdio.h>

#define BUFFER_SIZE (64 << 10)
#define HIDDEN                                                                                                         \
	"/proc/kallsyms hides their addresses; run as root or with CAP_SYSLOG, and set the sysctl "                    \
	"kernel.kptr_restrict to 0 or 1"
#define MISSING "/proc/kallsyms cannot be read; mount /proc, and use a kernel with CONFIG_KALLSYMS"

struct line {
	uint64_t address;
	bool is_code;
	enum binding binding;
	const char *name, *owner;
};

/* Each symbol reaches to the next one. Name 0 is "", and starts what is not code. */
struct entry {
	uint32_t offset, name;
};

struct kallsyms {
	char *path;
	FILE *stream;
	char *text, *buffer;
	size_t text_capacity;
	const char *problem;
	bool has_core; /* the kernel's own symbols have all been read */
	bool holds_line; /* `line` was read but not yet used */
	struct line line;
	uint64_t base;
	struct VEC(struct entry) entries;
	struct byte_vec names;
	enum binding last_binding;
};

struct kallsyms *kallsyms_create(const char *path)
{
	struct kallsyms *kallsyms = mem_alloc(sizeof(*kallsyms));

	kallsyms->path = mem_string(path);
	vec_push(&kallsyms->names, '\0');
	return kallsyms;
}

static void close_stream(struct kallsyms *kallsyms)
{
	if (kallsyms->stream)
		fclose(kallsyms->stream);
	kallsyms->stream = NULL;
	free(TAKE(kallsyms->buffer));
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	close_stream(kallsyms);
	vec_free(&kallsyms->entries);
	vec_free(&kallsyms->names);
	free(kallsyms->text);
	free(kallsyms->path);
	free(kallsyms);
}

static bool open_stream(struct kallsyms *kallsyms)
{
	if (kallsyms->stream || kallsyms->problem)
		return !kallsyms->problem;
	kallsyms->stream = fopen(kallsyms->path, "re");
	if (!kallsyms->stream) {
		kallsyms->problem = errno == EMFILE || errno == ENFILE ? NULL : MISSING;
		return false;
	}
	kallsyms->buffer = mem_alloc(BUFFER_SIZE);
	setvbuf(kallsyms->stream, kallsyms->buffer, _IOFBF, BUFFER_SIZE);
	return true;
}

/* "ffffffffc0201000 t name\t[owner]" */
static bool parse_line(char *text, struct line *line)
{
	char *at = text;
	uint64_t address = 0;

	for (; *at > ' '; at++)
		address = address << 4 | (uint64_t)((*at & 0xf) + (*at > '9' ? 9 : 0));
	if (at[0] != ' ' || !at[1] || at[2] != ' ')
		return false;
	*line = (struct line){ address, strchr("tTwW", at[1]) != NULL, at[1] < 'a' ? BINDING_GLOBAL : BINDING_LOCAL,
			       at + 3, NULL };
	at += 3 + strcspn(at + 3, "\t\n");
	if (at[0] == '\t' && at[1] == '[') {
		line->owner = at + 2;
		at[2 + strcspn(at + 2, "]")] = '\0';
	}
	*at = '\0';
	return true;
}

static bool next_line(struct kallsyms *kallsyms)
{
	if (kallsyms->holds_line) {
		kallsyms->holds_line = false;
		return true;
	}
	while (getline(&kallsyms->text, &kallsyms->text_capacity, kallsyms->stream) > 0)
		if (parse_line(kallsyms->text, &kallsyms->line))
			return true;
	close_stream(kallsyms);
	return false;
}

/* The linker's marks for the end of a stretch of code. */
static bool ends_code(const char *name)
{
	return name[0] == '_' && (strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0);
}

/* System calls without arguments share their code with their 32-bit twins. */
static bool is_better_alias(const struct kallsyms *kallsyms, const struct line *line, const char *other)
{
	if (!other[0] || text_starts_with(other, "__ia32_"))
		return true;
	return !text_starts_with(line->name, "__ia32_") &&
	       names_compare_aliases((struct alias){ line->name, line->binding },
				     (struct alias){ other, kallsyms->last_binding }) < 0;
}

static void add_core(struct kallsyms *kallsyms, const struct line *line)
{
	bool is_code = line->is_code && !ends_code(line->name);

	if (!kallsyms->entries.len) {
		if (!is_code)
			return;
		kallsyms->base = line->address;
		kallsyms->problem = line->address ? NULL : HIDDEN;
		vec_push(&kallsyms->entries, { 0 });
	}
	struct entry last = vec_last(&kallsyms->entries);
	uint64_t offset = line->address - kallsyms->base;
	/* __pfx_ is the padding before a function, which never runs. */
	if (offset > UINT32_MAX || offset < last.offset || text_starts_with(line->name, "__pfx_"))
		return;
	if (offset == last.offset) {
		if (!is_code || !is_better_alias(kallsyms, line, kallsyms->names.items + last.name))
			return;
		kallsyms->entries.len--;
	} else if (!is_code && !last.name) {
		return;
	}
	vec_push(&kallsyms->entries, { (uint32_t)offset, is_code ? (uint32_t)kallsyms->names.len : 0 });
	kallsyms->last_binding = line->binding;
	if (is_code)
		vec_append(&kallsyms->names, line->name, strlen(line->name) + 1);
}

static bool has_passed(const struct kallsyms *kallsyms, uint64_t address)
{
	return kallsyms->entries.len && kallsyms->base + vec_last(&kallsyms->entries).offset > address;
}

static void read_core(struct kallsyms *kallsyms, uint64_t address)
{
	while (!kallsyms->has_core && !has_passed(kallsyms, address) && open_stream(kallsyms)) {
		if (!next_line(kallsyms)) {
			kallsyms->has_core = true;
			kallsyms->problem = kallsyms->entries.len ? NULL : MISSING;
		} else if (kallsyms->line.owner) {
			kallsyms->has_core = kallsyms->holds_line = true;
		} else {
			add_core(kallsyms, &kallsyms->line);
		}
	}
}

const char *kallsyms_find(struct kallsyms *kallsyms, uint64_t address, bool may_read)
{
	if (may_read)
		read_core(kallsyms, address);
	if (kallsyms->problem || address < kallsyms->base || !has_passed(kallsyms, address))
		return NULL;
	size_t low = 0;
	for (size_t high = kallsyms->entries.len; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		if (kallsyms->entries.items[middle].offset <= address - kallsyms->base)
			low = middle;
		else
			high = middle;
	}
	uint32_t name = kallsyms->entries.items[low].name;
	return name ? kallsyms->names.items + name : NULL;
}

uint64_t kallsyms_base(const struct kallsyms *kallsyms)
{
	return kallsyms->base;
}

const char *kallsyms_problem(const struct kallsyms *kallsyms)
{
	return kallsyms->problem;
}

void kallsyms_each_loaded(struct kallsyms *kallsyms, kallsyms_visitor *visit, void *context)
{
	const struct line *line = &kallsyms->line;

	read_core(kallsyms, UINT64_MAX);
	if (!open_stream(kallsyms))
		return;
	while (next_line(kallsyms))
		if (line->owner)
			visit(context, line->address, line->is_code, line->name, line->owner);
}
