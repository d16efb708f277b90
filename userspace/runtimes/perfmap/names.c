#include "runtimes/perfmap/names.h"

#include "base/text.h"

/* Points into the copy of the name that a parser may cut up. */
struct parts {
	const char *function, *file;
	uint32_t line, column;
	bool interpreted;
};

static char *after_any(char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (text_starts_with(name, prefixes[i]))
			return name + strlen(prefixes[i]);
	}
	return NULL;
}

/* Cuts a final ":NUMBER" off `text`. */
static bool cut_number(char *text, uint32_t *number)
{
	char *colon = strrchr(text, ':');
	size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;

	if (!digits || digits > 9 || colon[1 + digits])
		return false;
	*number = (uint32_t)strtoul(colon + 1, NULL, 10);
	*colon = 0;
	return true;
}

/* Both a function ("get size") and a path may hold spaces, so prefer the space before what looks like a path. */
static char *v8_separator(char *text)
{
	static const char *const starts[] = { " /", " file://", " node:" };

	for (char *space = strchr(text, ' '); space; space = strchr(space + 1, ' ')) {
		if (after_any(space, starts, ARRAY_LEN(starts)))
			return space;
	}
	return strrchr(text, ' ');
}

/* "JS:*function file:line:column". The mark is ~ for bytecode, or nothing if it may never be optimized. */
static bool parse_v8(char *name, bool signatures, struct parts *parts)
{
	static const char *const tags[] = { "JS:",   "LazyCompile:", "Function:",
					    "Eval:", "Script:",	     "InterpretedFunction:" };
	char *text = after_any(name, tags, ARRAY_LEN(tags));

	if (!text)
		return false;
	bool marked = *text && strchr("~^+*", *text), bytecode = *text == '~';
	if (marked)
		text += text[1] == '\'' ? 2 : 1; /* ' is for code that was specialized to one closure */
	char *space = v8_separator(text);
	/* WebAssembly has neither mark nor line, and is compiled. */
	bool located = space && cut_number(space, &parts->line);
	if (located) {
		uint32_t last = parts->line;

		parts->column = cut_number(space, &parts->line) ? last : 0;
		*space = 0;
		parts->file = space + 1 + (text_starts_with(space + 1, "file://") ? strlen("file://") : 0);
	}
	parts->interpreted = bytecode || (!marked && located);
	parts->function = *text ? text : "(anonymous)";
	return true;
}

/* The class of a lambda ends in its address, "/0x00007f22d0000a08", which differs in every run. */
static void drop_class_address(char *method)
{
	char *slash = strstr(method, "/0x");

	if (slash) {
		const char *rest = slash + 3 + strspn(slash + 3, "0123456789abcdef");

		memmove(slash, rest, strlen(rest) + 1);
	}
}

/* HotSpot's own map: "int java.lang.String.indexOf(int, int)", and one "Interpreter" for all bytecode. */
static bool parse_hotspot(char *name, bool signatures, struct parts *parts)
{
	if (strcmp(name, "Interpreter") == 0) {
		*parts = (struct parts){ .function = name, .interpreted = true };
		return true;
	}
	char *space = strchr(name, ' '), *open = strchr(name, '(');
	if (!space || !open || open < space || !text_ends_with(name, ")"))
		return false;
	char *method = space + 1;
	size_t length = (size_t)(open - method);
	if (strcspn(method, " :") < length || !memchr(method, '.', length) || memchr(name, ':', (size_t)(space - name)))
		return false;
	if (!signatures)
		*open = 0;
	drop_class_address(method);
	parts->function = method;
	return true;
}

/* JVMTI agents: "Ljava/lang/String;::indexOf", or with a descriptor, "Ljava/lang/String;indexOf(II)I". */
static bool parse_jvm_agent(char *name, bool signatures, struct parts *parts)
{
	char *end = name + strcspn(name, "; ");

	if (name[0] != 'L' || *end != ';' || end == name + 1)
		return false;
	const char *method = end + 1 + strspn(end + 1, ":");
	for (char *at = name; at < end; at++) {
		if (*at == '/')
			*at = '.';
	}
	*end = '.';
	memmove(end + 1, method, strlen(method) + 1);
	if (!signatures)
		end[strcspn(end, "(")] = 0;
	parts->function = name + 1;
	return true;
}

/* The trampolines of `python -X perf`: "py::function:file". */
static bool parse_python(char *name, bool signatures, struct parts *parts)
{
	char *colon = text_starts_with(name, "py::") ? strchr(name + 4, ':') : NULL;

	if (!colon || colon == name + 4)
		return false;
	*colon = 0;
	*parts = (struct parts){ .function = name + 4, .file = colon + 1, .interpreted = true };
	return true;
}

/* The first of `wanted` that is in no brackets, or NULL. */
static char *outside_brackets(char *text, char wanted)
{
	for (int depth = 0; *text; text++) {
		if (*text == wanted && !depth)
			return text;
		depth += (*text == '[' || *text == '<') - (*text == ']' || *text == '>');
	}
	return NULL;
}

/* .NET: "instance int32 [Assembly] Space.Type::Method(int32)[OptimizedTier1]". */
static bool parse_dotnet(char *name, bool signatures, struct parts *parts)
{
	char *colons = strstr(name, "::"), *type = strstr(name, "] "), *close = strrchr(name, ')');

	if (!colons || !type || type > colons || !close || close < colons || (close[1] && close[1] != '['))
		return false;
	/* The type that it returns may have brackets too. */
	for (char *later; (later = strstr(type + 1, "] ")) && later < colons;)
		type = later;
	char *open = outside_brackets(colons, '(');
	if (!open || !memmem(name, (size_t)(type - name), " [", 2))
		return false;
	*(signatures ? close + 1 : open) = 0;
	parts->function = type + 2;
	return true;
}

struct frame jit_name_frame(struct profile *profile, const char *name, bool signatures)
{
	/* A parser that returns false has changed nothing. */
	static bool (*const parsers[])(char *, bool, struct parts *) = { parse_v8, parse_python, parse_dotnet,
									 parse_hotspot, parse_jvm_agent };
	AUTO_FREE char *copy = mem_string(name);
	struct parts parts = { .function = name };

	for (size_t i = 0; i < ARRAY_LEN(parsers); i++) {
		if (parsers[i](copy, signatures, &parts))
			break;
	}
	return (struct frame){
		.name = profile_add_string(profile, parts.function),
		.module = profile_add_string(profile, JIT_MODULE),
		.file = profile_add_string(profile, parts.file),
		.start_line = parts.line,
		.start_column = parts.column,
		.kind = parts.interpreted ? FRAME_INTERPRETED : FRAME_JIT,
	};
}
