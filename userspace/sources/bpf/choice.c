#include "sources/bpf/choice.h"

#include "base/text.h"
#include "capture/cgroups.h"
#include "process/procfs.h"
#include "profile/names.h"

#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>

#define SHORT_ID 12

/* What is there, for suggestions. */
static struct error *refuse(const char *option, const char *wanted, const char *fault, const struct interner *known,
			    const char *otherwise)
{
	AUTO_VEC struct string_vec names = { 0 };

	for (uint32_t i = 1; i < interner_count(known); i++)
		vec_push(&names, interner_string(known, i));
	AUTO_FREE char *near = names_suggest(&names, wanted);
	return error_new("--%s %s: %s; %s", option, wanted, fault, near ? near : otherwise);
}

/* The length of the glob's first character, escape or set. */
static size_t token_size(const char *glob)
{
	if (*glob == '\\' && glob[1])
		return 2;
	if (*glob != '[')
		return 1;
	const char *at = glob + 1 + (glob[1] == '!' || glob[1] == '^');
	for (at += *at == ']'; *at && *at != ']'; at++) {
		if (text_starts_with(at, "[:") && strstr(at, ":]"))
			at = strstr(at, ":]") + 1;
	}
	return *at ? (size_t)(at + 1 - glob) : 1;
}

/* The kernel keeps 15 bytes of a name, so a glob that spells out more is cut there. False if there is no room. */
static bool add_glob(struct matcher *matcher, const char *glob)
{
	struct matcher grown = *matcher;
	int first = matcher->ends ? 64 - __builtin_clzll(matcher->ends) : 0, place = first;

	for (size_t size; *glob && place < 64; glob += size) {
		AUTO_FREE char *token = mem_copy(glob, size = token_size(glob));

		if (place - first == CHOICE_NAME_SIZE - 1 && !(grown.stars >> first))
			break;
		if (*token == '*')
			grown.stars |= 1ULL << place;
		else
			place++;
		for (int byte = 1; *token != '*' && place < 64 && byte < 256; byte++)
			grown.steps[byte] |= (uint64_t)(fnmatch(token, (char[]){ (char)byte, 0 }, 0) == 0) << place;
	}
	if (place >= 64)
		return false;
	grown.starts |= 1ULL << first;
	grown.ends |= 1ULL << place;
	*matcher = grown;
	return true;
}

static bool read_name(uint32_t pid, char *name, size_t size)
{
	if (pid == (uint32_t)getpid() || !procfs_read(name, size, "/proc/%u/comm", pid))
		return false;
	name[strlen(name) - text_ends_with(name, "\n")] = '\0';
	return true;
}

static struct error *choose_name(struct chosen *chosen, const char *glob)
{
	AUTO_INTERNER struct interner known = { 0 };
	AUTO_FREE struct choice *alone = mem_alloc(sizeof(*alone));
	AUTO_VEC struct u32_vec pids = { 0 };
	size_t matcher = 0;
	char name[128];

	while (matcher < CHOICE_MATCHERS && !add_glob(&chosen->choice.matchers[matcher], glob))
		matcher++;
	if (matcher == CHOICE_MATCHERS || !add_glob(alone->matchers, glob))
		return error_new("--name %s: the names are too many or too long; give one glob that covers them", glob);
	procfs_list("/proc", &pids);
	vec_each (pid, &pids) {
		if (!read_name(*pid, name, sizeof(name)))
			continue;
		if (choice_has_name(alone, name))
			return NULL;
		interner_add_string(&known, name);
	}
	return refuse("name", glob, "no process has such a name", &known, "'ps -eo comm' lists them");
}

/* The cgroups nearest the root that fit. A unit of the same name further down is a container's or a user's. */
struct search {
	const char *wanted;
	struct interner known;
	char *name; /* of the unit or the container that fits */
	char *rival; /* another that does */
	int level;
	struct VEC(char *) folders;
	struct u64_vec keys;
};

static void search_deinit(struct search *search)
{
	interner_deinit(&search->known);
	free(search->name);
	free(search->rival);
	vec_each (folder, &search->folders)
		free(*folder);
	vec_free(&search->folders);
	vec_free(&search->keys);
}

/* These return the full name of what the cgroup stands for, if that is what is wanted. */
typedef char *cgroup_test(struct search *search, const char *name);

/* As for systemctl, a name without a type is a service's. systemd puts "_" before a name that the kernel might use. */
static char *test_unit(struct search *search, const char *name)
{
	static const char *const types[] = { ".service", ".scope", ".slice", ".socket", ".mount", ".swap" };

	name += *name == '_';
	for (size_t i = 0; i < ARRAY_LEN(types); i++) {
		if (!text_ends_with(name, types[i]))
			continue;
		bool is_bare = !i && !text_ends_with(search->wanted, types[i]);
		AUTO_FREE char *spelled = mem_copy(name, strlen(name) - (is_bare ? strlen(types[i]) : 0));
		interner_add_string(&search->known, spelled);
		return strcmp(spelled, search->wanted) == 0 ? mem_string(name) : NULL;
	}
	return NULL;
}

/* The monitor of a container, and its mounts, have its ID in their names too. */
static char *test_container(struct search *search, const char *name)
{
	const char *id = strstr(name, "conmon") || text_ends_with(name, ".mount") ? NULL : cgroup_container_id(name);

	if (!id)
		return NULL;
	interner_add(&search->known, id, SHORT_ID);
	AUTO_FREE char *whole = mem_copy(id, CONTAINER_ID_SIZE);
	return *search->wanted && text_starts_with(whole, search->wanted) ? TAKE(whole) : NULL;
}

static void visit(struct search *search, cgroup_test *test, const FTSENT *entry)
{
	AUTO_FREE char *name = test(search, entry->fts_name);
	__u64 words[CGROUP_NAME_WORDS] = { 0 };

	if (name && search->name && !search->rival && strcmp(name, search->name) != 0)
		search->rival = TAKE(name);
	if (!name || (search->name && entry->fts_level > search->level))
		return;
	for (; entry->fts_level < search->level && search->folders.len; search->keys.len--)
		free(search->folders.items[--search->folders.len]);
	if (!search->name)
		search->name = TAKE(name);
	search->level = entry->fts_level;
	memcpy(words, entry->fts_name, strnlen(entry->fts_name, sizeof(words) - 1));
	vec_push(&search->folders, mem_string(entry->fts_path));
	vec_push(&search->keys, cgroup_key(entry->fts_parent->fts_statp->st_ino, words));
}

static FTS *open_tree(const char *folder)
{
	return mem_check(fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL));
}

static struct error *choose_cgroup(struct chosen *chosen, const char *wanted, cgroup_test *test)
{
	CLEANUP(search_deinit) struct search search = { wanted };
	const char *option = test == test_unit ? "unit" : "container";
	AUTO_FREE char *mount_point = cgroup_mount_point();

	if (!mount_point)
		return error_new("--%s %s: cgroup v2 is not mounted; use --name or -p instead", option, wanted);
	FTS *tree = open_tree(mount_point);
	for (const FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_D && entry->fts_level)
			visit(&search, test, entry);
	}
	fts_close(tree);
	if (!search.name && test == test_unit)
		return refuse(option, wanted, "no such unit is running", &search.known, "'systemd-cgls' lists them");
	if (!search.name)
		return refuse(option, wanted, "no running container's ID begins so", &search.known,
			      "give the ID, not the name, from 'docker ps' or 'crictl ps'");
	if (search.rival)
		return error_new("--%s %s fits both %s and %s: give more of it", option, wanted, search.name,
				 search.rival);
	if (chosen->folders.len + search.keys.len > CHOICE_CGROUPS)
		return error_new("--%s %s: the limit is %d cgroups; name one above them with --cgroup", option, wanted,
				 CHOICE_CGROUPS);
	memcpy(chosen->choice.cgroups + chosen->folders.len, search.keys.items, search.keys.len * sizeof(uint64_t));
	vec_append(&chosen->folders, search.folders.items, search.folders.len);
	search.folders.len = 0;
	return NULL;
}

static struct error *choose_unit(struct chosen *chosen, const char *name)
{
	return choose_cgroup(chosen, name, test_unit);
}

/* Kubernetes shows an ID as "containerd://ID". */
static struct error *choose_container(struct chosen *chosen, const char *id)
{
	return choose_cgroup(chosen, strstr(id, "://") ? strstr(id, "://") + 3 : id, test_container);
}

static struct error *choose_each(struct chosen *chosen, const struct string_vec *lists, const char *label,
				 struct error *(*choose)(struct chosen *chosen, const char *wanted))
{
	vec_each (list, lists) {
		AUTO_FREE char *copy = mem_string(*list);
		char *rest = copy;

		for (const char *wanted; (wanted = strsep(&rest, ","));) {
			AUTO_FREE char *before = chosen->description;

			chosen->description = mem_printf("%s%s %s", before ? before : label, before ? "," : "", wanted);
			TRY(choose(chosen, wanted));
		}
	}
	return NULL;
}

struct error *chosen_create(const struct capture_options *options, struct chosen **chosen)
{
	*chosen = mem_alloc(sizeof(**chosen));
	if (!!options->names.len + !!options->units.len + !!options->containers.len > 1)
		return error_new("more than one target: give only one of --name, --unit and --container");
	TRY(choose_each(*chosen, &options->names, "processes named", choose_name));
	TRY(choose_each(*chosen, &options->units, "unit", choose_unit));
	return choose_each(*chosen, &options->containers, "container", choose_container);
}

void chosen_destroy(struct chosen *chosen)
{
	if (!chosen)
		return;
	vec_each (folder, &chosen->folders)
		free(*folder);
	vec_free(&chosen->folders);
	free(chosen->description);
	free(chosen);
}

/* A process outside our PID namespace is listed as 0. */
static void list_members(const char *path, struct u32_vec *pids)
{
	FILE *members = fopen(path, "re");
	char line[32];

	while (members && fgets(line, sizeof(line), members)) {
		uint32_t pid = (uint32_t)strtoul(line, NULL, 10);

		if (pid && pid != (uint32_t)getpid())
			vec_push(pids, pid);
	}
	if (members)
		fclose(members);
}

void chosen_list(const struct chosen *chosen, struct u32_vec *pids)
{
	AUTO_VEC struct u32_vec all = { 0 };
	char name[128];

	vec_each (folder, &chosen->folders) {
		FTS *tree = open_tree(*folder);

		for (const FTSENT *entry; (entry = fts_read(tree));) {
			if (entry->fts_info == FTS_F && strcmp(entry->fts_name, "cgroup.procs") == 0)
				list_members(entry->fts_path, pids);
		}
		fts_close(tree);
	}
	if (!chosen->folders.len)
		procfs_list("/proc", &all);
	vec_each (pid, &all) {
		if (read_name(*pid, name, sizeof(name)) && choice_has_name(&chosen->choice, name))
			vec_push(pids, *pid);
	}
}
