#include "elf/debug_files.h"

#include "base/safe_open.h"
#include "elf/debug_links.h"
#include "elf/inflater.h"

#include <dirent.h>
#include <errno.h>
#include <sys/mman.h>

#define SYSTEM_FOLDER "/usr/lib/debug"
#define UNPACKED_MAX (256 << 20)
#define UNPACK_BLOCK (64 << 10)

enum root_choice { IN_TARGET, IN_HOST };

struct search {
	const struct debug_places *places;
	const struct elf_file *program;
	struct debug_link link;
	const struct split_request *split; /* in place of the link */
	bool wants_shared, is_by_id;
	struct debug_search result;
};

static struct debug_places *create(const struct string_vec *folders, const atomic_bool *hurry, bool warns)
{
	struct debug_places *places = mem_alloc(sizeof(*places));

	places->hurry = hurry;
	vec_each (folder, folders) {
		AUTO_FREE char *inside = mem_printf("%s/.", *folder);
		char *resolved = realpath(inside, NULL);

		if (resolved)
			vec_push(&places->folders, resolved);
		else if (warns)
			error_report(error_errno(errno, "cannot look for debug files in %s", *folder));
	}
	return places;
}

struct debug_places *debug_places_create_quietly(const struct string_vec *folders, const atomic_bool *hurry)
{
	return create(folders, hurry, false);
}

struct debug_places *debug_places_create(const struct string_vec *folders, bool with_servers, const atomic_bool *hurry)
{
	struct debug_places *places = create(folders, hurry, true);

	if (with_servers)
		error_report(debug_server_connect(hurry, &places->server));
	return places;
}

void debug_places_destroy(struct debug_places *places)
{
	if (!places)
		return;
	vec_each (folder, &places->folders)
		free(*folder);
	vec_free(&places->folders);
	debug_server_destroy(places->server);
	free(places);
}

static void add_problem(struct search *search, const char *path, const char *cause)
{
	if (!search->result.problem)
		search->result.problem = error_new("cannot use the debug file %s: %s", path, cause);
}

/* A stripped copy of the program has its build ID too. */
static bool is_useful(const struct search *search, const struct elf_file *candidate)
{
	if (search->wants_shared || search->split || elf_file_debug_section(candidate, "info"))
		return true;
	return elf_file_section_of_type(candidate, SHT_SYMTAB) &&
	       !elf_file_section_of_type(search->program, SHT_SYMTAB);
}

/* Takes `fd`, or its errno. A file that we only guessed at is not expected to match. */
static void consider(struct search *search, int fd, const char *path, bool is_guess)
{
	AUTO(elf_file) candidate = elf_file_adopt(fd, path);
	const char *cause = NULL;

	if (!candidate) {
		search->result.missed |= errno == EMFILE || errno == ENFILE;
		if (errno == ENOEXEC)
			cause = "it is not an ELF file, or is truncated";
		else if (errno == ETIMEDOUT)
			cause = WARY_NO_ANSWER;
		else if (errno == ELOOP)
			cause = "its path has a link that another user owns";
	} else if (candidate->damage) {
		cause = candidate->damage;
	} else if (!is_useful(search, candidate)) {
		return;
	} else if (search->split ? !search->split->accept(search->split->context, candidate)
				 : !debug_link_matches(&search->link, candidate, search->places->hurry)) {
		cause = candidate->damage ? candidate->damage : "it belongs to another build";
	} else {
		search->result.found = TAKE(candidate);
	}
	if (cause && !is_guess)
		add_problem(search, path, cause);
}

static int open_in(const struct search *search, enum root_choice root, const char *path)
{
	return root == IN_TARGET ? elf_file_open_beside(search->program, path) : safe_open(-1, path);
}

static PRINTF_LIKE(3, 4) void try_path(struct search *search, enum root_choice root, const char *format, ...)
{
	va_list arguments;

	if (search->result.found)
		return;
	va_start(arguments, format);
	AUTO_FREE char *path = mem_vprintf(format, arguments);
	va_end(arguments);
	consider(search, open_in(search, root, path), path, false);
}

static void try_build_id(struct search *search, enum root_choice root, const char *folder)
{
	const char *hex = search->link.id.hex;

	if (hex[0])
		try_path(search, root, "%s/.build-id/%.2s/%s.debug", folder, hex, hex + 2);
}

/* A build that was copied there before it was stripped. */
static void try_namesake(struct search *search, const char *folder, const char *ending)
{
	AUTO_FREE char *path = mem_printf("%s/%s%s", folder, basename(search->program->path), ending);

	if (!search->result.found && search->link.id.hex[0])
		consider(search, safe_open(-1, path), path, !search->is_by_id);
}

static void try_every_file(struct search *search, const char *folder)
{
	DIR *listing = opendir(folder);

	for (struct dirent *entry; listing && !search->result.found && (entry = readdir(listing));) {
		AUTO_FREE char *path = mem_printf("%s/%s", folder, entry->d_name);

		consider(search, safe_open(-1, path), path, true);
	}
	if (listing)
		closedir(listing);
}

static struct debug_search finish(struct search *search)
{
	const char *path = search->program->path;
	int fd = search->result.found ? -1 : debug_server_fetch(search->places->server, &search->link.id, path);

	if (fd >= 0)
		consider(search, fd, "from debuginfod", false);
	if (search->result.found || search->result.missed || (search->places->hurry && *search->places->hurry))
		error_destroy(TAKE(search->result.problem));
	return search->result;
}

static char *folder_of(const struct elf_file *elf)
{
	const char *path = elf->path;
	const char *slash = strrchr(path, '/');

	return mem_copy(path, slash ? (size_t)(slash - path) : 0);
}

static struct debug_search find(const struct debug_places *places, struct elf_file *program, bool is_by_id)
{
	struct search search = { places, program, .is_by_id = is_by_id };
	AUTO_FREE char *home = folder_of(program);
	const char *name = search.link.path;

	debug_link_to_debug_file(program, &search.link);
	try_build_id(&search, IN_TARGET, SYSTEM_FOLDER);
	if (name[0]) {
		try_path(&search, IN_TARGET, "%s/%s", home, name);
		try_path(&search, IN_TARGET, "%s/.debug/%s", home, name);
		try_path(&search, IN_TARGET, SYSTEM_FOLDER "%s/%s", home, name);
	}
	vec_each (folder, &places->folders) {
		try_build_id(&search, IN_HOST, *folder);
		if (name[0]) {
			try_path(&search, IN_HOST, "%s/%s", *folder, name);
			try_path(&search, IN_HOST, "%s%s/%s", *folder, home, name);
		}
		try_namesake(&search, *folder, ".debug");
		try_namesake(&search, *folder, "");
	}
	try_build_id(&search, IN_HOST, SYSTEM_FOLDER);
	for (size_t i = 0; is_by_id && i < places->folders.len; i++)
		try_every_file(&search, places->folders.items[i]);
	return finish(&search);
}

struct debug_search debug_files_find(const struct debug_places *places, struct elf_file *program)
{
	return find(places, program, false);
}

struct debug_search debug_files_find_by_id(const struct debug_places *places, struct elf_file *program)
{
	return find(places, program, true);
}

static void try_shared_path(struct search *search, enum root_choice root, const char *home)
{
	const char *path = search->link.path;

	try_build_id(search, root, SYSTEM_FOLDER);
	try_path(search, root, "%s%s%s", path[0] == '/' ? "" : home, path[0] == '/' ? "" : "/", path);
}

struct debug_search debug_files_find_shared(const struct debug_places *places, const struct elf_file *program,
					    struct elf_file *debug)
{
	struct search search = { places, program, .wants_shared = true };
	AUTO_FREE char *home = folder_of(debug);
	const char *path = search.link.path;

	debug_link_to_shared_file(debug, &search.link);
	if (!path[0])
		return search.result;
	try_shared_path(&search, IN_TARGET, home);
	/* A debug package that was unpacked somewhere else still names the place where it would be installed. */
	const char *inside = strstr(path, "/.dwz/");
	vec_each (folder, &places->folders) {
		try_build_id(&search, IN_HOST, *folder);
		if (inside)
			try_path(&search, IN_HOST, "%s%s", *folder, inside);
		try_path(&search, IN_HOST, "%s/%s", *folder, basename(path));
	}
	try_shared_path(&search, IN_HOST, home);
	add_problem(&search, path, "it is missing; install it, or name its folder with --debug-dir");
	return finish(&search);
}

static void try_split_paths(struct search *search, enum root_choice root, const struct elf_file *debug)
{
	const struct split_request *request = search->split;
	const char *program = search->program->path;
	AUTO_FREE char *home = folder_of(search->program);
	bool is_absolute = request->name[0] == '/';

	try_path(search, root, "%s.dwp", program);
	if (debug != search->program)
		try_path(search, root, "%s.dwp", debug->path);
	try_path(search, root, SYSTEM_FOLDER "%s.dwp", program);
	if (is_absolute)
		try_path(search, root, "%s", request->name);
	else if (request->folder[0] == '/')
		try_path(search, root, "%s/%s", request->folder, request->name);
	if (!is_absolute && strchr(request->name, '/'))
		try_path(search, root, "%s/%s", home, request->name);
	try_path(search, root, "%s/%s", home, basename(request->name));
}

struct debug_search debug_files_find_split(const struct debug_places *places, const struct elf_file *program,
					   const struct elf_file *debug, const struct split_request *request)
{
	struct search search = { places, program, .split = request };

	try_split_paths(&search, IN_TARGET, debug);
	vec_each (folder, &places->folders) {
		try_path(&search, IN_HOST, "%s/%s.dwp", *folder, basename(program->path));
		try_path(&search, IN_HOST, "%s/%s", *folder, request->name);
		try_path(&search, IN_HOST, "%s/%s", *folder, basename(request->name));
	}
	try_split_paths(&search, IN_HOST, debug);
	add_problem(&search, request->name,
		    "it is missing, and inlined frames with it; name its folder, or that of the .dwp file, with "
		    "--debug-dir");
	return finish(&search);
}

struct elf_file *debug_files_unpack(struct elf_file *program)
{
	const struct elf_section *packed = elf_file_section(program, ".gnu_debugdata");

	if (!packed)
		return NULL;
	AUTO(inflater)
	inflater = inflater_create(COMPRESSION_XZ, program, packed->header.sh_offset, packed->header.sh_size);
	AUTO_FREE uint8_t *block = mem_alloc(UNPACK_BLOCK);
	int fd = memfd_create("flametap-symbols", MFD_CLOEXEC);
	size_t total = 0;
	size_t size;

	while (fd >= 0 && total <= UNPACKED_MAX && (size = inflater_read(inflater, block, UNPACK_BLOCK)) &&
	       write(fd, block, size) == (ssize_t)size)
		total += size;
	struct elf_file *unpacked = elf_file_adopt(fd, ".gnu_debugdata");
	program->missed |= !unpacked && (errno == EMFILE || errno == ENFILE);
	if (unpacked && !unpacked->damage && !program->damage && total <= UNPACKED_MAX)
		return unpacked;
	elf_file_destroy(unpacked);
	elf_file_fault(program, "its MiniDebugInfo is damaged, or too large");
	return NULL;
}

char *debug_files_perf_cache(const char *id)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");
	const char *home = getenv("HOME");

	if (strlen(id) < 4 || id[strspn(id, "0123456789abcdef")] || (!chosen && !home))
		return NULL;
	return mem_printf("%s%s/.build-id/%.2s/%s", chosen ? chosen : home, chosen ? "" : "/.debug", id, id + 2);
}
