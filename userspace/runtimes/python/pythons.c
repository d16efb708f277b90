#include "runtimes/python/pythons.h"

#include "base/memory.h"
#include "process/procfs.h"
#include "runtimes/python/interpreter.h"

#include <bpf/bpf.h>

enum { MOST_FILES = 16384 };

void pythons_init(struct pythons *pythons, int map)
{
	pythons->map = map;
	pythons->files = TABLE(uint64_t, struct python_interpreter *);
	pythons->processes = TABLE_OF_KEYS(struct python_process_key);
}

static void forget_files(struct pythons *pythons)
{
	for (size_t i = 0; i < pythons->files.len; i++)
		mem_free_at(table_value(&pythons->files, i));
	table_deinit(&pythons->files);
}

void pythons_deinit(struct pythons *pythons)
{
	forget_files(pythons);
	table_deinit(&pythons->processes);
	vec_each (version, &pythons->noted)
		free((char *)*version);
	vec_free(&pythons->noted);
}

static void note_unsupported(struct pythons *pythons, const char *version, const char *path)
{
	vec_each (noted, &pythons->noted) {
		if (strcmp(*noted, version) == 0)
			return;
	}
	vec_push(&pythons->noted, mem_string(version));
	notice("%s is Python %s, which gets native frames only: flametap reads the usual builds of CPython 3.11 to "
	       "3.14",
	       path, *version ? version : "of an unknown version");
}

static const struct python_interpreter *interpreter_in(struct pythons *pythons, const struct file *file)
{
	uint64_t id = file_id(file);
	bool is_new;
	struct python_interpreter **slot = table_put(&pythons->files, &id, &is_new);

	if (!is_new)
		return *slot;
	AUTO_CLOSE int fd = file_open(file);
	struct python_interpreter found = python_interpreter_find(fd, file_path(file));
	if (found.support != PYTHON_ABSENT)
		*slot = mem_copy(&found, sizeof(found));
	return *slot;
}

static void publish(struct pythons *pythons, struct python_process_key key, const struct python_process *process)
{
	table_insert(&pythons->processes, &key, NULL);
	bpf_map_update_elem(pythons->map, &key, process, BPF_ANY);
	key.pid = 0;
	bpf_map_update_elem(pythons->map, &key, process, BPF_ANY);
}

void pythons_examine(struct pythons *pythons, const struct image *image, uint64_t layout, uint64_t token)
{
	uint64_t *seen = &pythons->seen[token % ARRAY_LEN(pythons->seen)];

	if ((token && *seen == token) || !layout)
		return;
	*seen = token;
	/* The lowest wins: a program with an interpreter of its own uses that, even if a module brings in a library. */
	vec_each (mapping, &image->live) {
		const struct file *file = mapping->origin->kind == ORIGIN_FILE ? mapping->origin->file : NULL;
		const struct python_interpreter *found = file ? interpreter_in(pythons, file) : NULL;

		if (found && found->support == PYTHON_UNSUPPORTED && token)
			note_unsupported(pythons, found->version, file_path(file));
		if (!found || found->support != PYTHON_SUPPORTED ||
		    found->text_offset - mapping->offset >= mapping->end - mapping->start)
			continue;
		struct python_process process = {
			.runtime = mapping->start + (found->text_offset - mapping->offset) + found->runtime_distance,
			.layout = found->layout,
			.pid = image->pid,
		};
		publish(pythons, (struct python_process_key){ layout, image->pid }, &process);
		return;
	}
}

static bool has_pythons_name(const char *path)
{
	const char *name = basename(path);

	/* Extension modules are called "zlib.cpython-312-x86_64-linux-gnu.so". */
	return strstr(name, "python") && !strstr(name, ".cpython-");
}

bool pythons_is_interpreter(struct pythons *pythons, const struct file *file)
{
	return interpreter_in(pythons, file) && has_pythons_name(file_path(file));
}

bool pythons_suspect(const struct mapping_vec *mappings)
{
	vec_each (mapping, mappings) {
		if (has_pythons_name(mapping->origin->path))
			return true;
	}
	return false;
}

void pythons_list_suspects(struct u32_vec *pids)
{
	AUTO_VEC struct u32_vec all = { 0 };

	procfs_list("/proc", &all);
	vec_each (pid, &all) {
		AUTO_VEC struct mapping_vec mappings = { 0 };

		procfs_mappings(*pid, &mappings);
		if (pythons_suspect(&mappings))
			vec_push(pids, *pid);
		vec_each (mapping, &mappings)
			origin_release(mapping->origin);
	}
}

void pythons_trim(struct pythons *pythons)
{
	AUTO_TABLE struct table live_layouts = TABLE_OF_KEYS(uint64_t);
	AUTO_VEC struct u64_vec left_layouts = { 0 };

	for (size_t i = pythons->processes.len; i-- > 0;) {
		struct python_process_key key = *(const struct python_process_key *)table_key(&pythons->processes, i);
		uint32_t thread = procfs_live_thread((uint32_t)key.pid, (uint32_t)key.pid);

		if (thread && procfs_layout(thread) == key.layout) {
			table_insert(&live_layouts, &key.layout, NULL);
			continue;
		}
		vec_push(&left_layouts, key.layout);
		bpf_map_delete_elem(pythons->map, &key);
		table_remove(&pythons->processes, &key);
	}
	vec_each (layout, &left_layouts) {
		if (table_index(&live_layouts, layout) == TABLE_ABSENT)
			bpf_map_delete_elem(pythons->map, &(struct python_process_key){ *layout });
	}
	if (pythons->files.len > MOST_FILES)
		forget_files(pythons);
}
