#include "capture/hosting/hosts.h"

#include "base/clock.h"
#include "base/hash.h"
#include "elf/elf_file.h"
#include "process/procfs.h"

#include <glob.h>

enum { MOST_FILES = 16384, MOST_ATTEMPTS = 200, MOST_GENERATIONS = 64 };

struct findings {
	struct recognition *of[RUNTIME_COUNT];
};

struct host {
	struct runtime_process process;
	uint64_t born; /* of its image */
	uint32_t located; /* bits of the runtimes that need attaching, whatever came of it */
	uint32_t attempts;
	uint64_t attempted_at; /* when the last one began that has finished */
	bool is_attaching;
	bool has_ended; /* BPF no longer has it, but may have sent records that are still to be read */
};

void hosts_init(struct hosts *hosts)
{
	hosts->files = TABLE(uint64_t, struct findings *);
	hosts->processes = TABLE(struct runtime_process_key, struct host);
}

static void forget_files(struct hosts *hosts)
{
	for (size_t i = 0; i < hosts->files.len; i++) {
		AUTO_FREE struct findings *findings = *(struct findings **)table_value(&hosts->files, i);

		for (int kind = 0; findings && kind < RUNTIME_COUNT; kind++)
			free(findings->of[kind]);
	}
	table_deinit(&hosts->files);
}

void hosts_deinit(struct hosts *hosts)
{
	forget_files(hosts);
	table_deinit(&hosts->processes);
	interner_deinit(&hosts->refusals);
}

static void note_refusal(struct hosts *hosts, const char *subject, const char *refusal)
{
	size_t known = interner_count(&hosts->refusals);

	interner_add_string(&hosts->refusals, refusal);
	if (interner_count(&hosts->refusals) > known)
		notice("%s %s", subject, refusal);
}

static const struct findings *findings_in(struct hosts *hosts, const struct file *file)
{
	uint64_t id = file_id(file);
	bool is_new;
	struct findings **slot = table_put(&hosts->files, &id, &is_new);

	if (!is_new)
		return *slot;
	AUTO(elf_file) elf = file_open_elf(file);
	each_runtime (runtime, recognise) {
		struct recognition *found = elf && elf_file_is_wide(elf) ? runtime->recognise(elf) : NULL;

		if (!found)
			continue;
		*slot = *slot ?: mem_alloc(sizeof(**slot));
		(*slot)->of[runtime_kind_of(runtime)] = found;
	}
	return *slot;
}

static void publish(struct hosts *hosts, struct runtime_process_key key, const struct host *host)
{
	const uint64_t pids[] = { key.pid, 0 };

	for (size_t i = 0; i < ARRAY_LEN(pids); i++) {
		key.pid = pids[i];
		struct host *entry = table_put(&hosts->processes, &key, NULL);

		entry->process = host->process;
		entry->located = host->located;
		entry->born = host->born;
		entry->has_ended = false;
		hosts->mirror->put_runtimes(hosts->mirror->context, &key, &host->process);
	}
}

/* The lowest mapping wins: a program with an interpreter of its own uses that, even if a module brings in a library.
 * `done` has a bit for each runtime that has been found. */
static void locate_in(struct hosts *hosts, const struct mapping *mapping, bool was_sampled, uint32_t *done,
		      struct host *host)
{
	struct file *file = mapping->origin->kind == ORIGIN_FILE ? mapping->origin->file : NULL;
	const struct findings *findings = file ? findings_in(hosts, file) : NULL;

	for (int kind = 0; findings && kind < RUNTIME_COUNT; kind++) {
		const struct recognition *found = findings->of[kind];

		if (found && *found->refusal && was_sampled)
			note_refusal(hosts, file_path(file), found->refusal);
		if (!found || *found->refusal || *done >> kind & 1 ||
		    found->text_offset - mapping->offset >= mapping->end - mapping->start)
			continue;
		runtime_table[kind]->locate(
			found, mapping->start + (found->text_offset - mapping->offset) - found->text_address,
			&host->process);
		*done |= 1U << kind;
		/* Its stacks will wait for the table, which can be built while the walker is loaded. */
		if (was_sampled && !tables_load(hosts->tables, file))
			tables_hurry(hosts->tables, true);
		if (runtime_table[kind]->attach) {
			host->located |= 1U << kind;
			host->process.awaited |= 1U << kind;
		} else {
			host->process.present |= 1U << kind;
		}
	}
}

static struct host *find(const struct hosts *hosts, uint32_t pid, uint64_t layout)
{
	struct host *own = table_get(&hosts->processes, &(struct runtime_process_key){ layout, pid });

	return own || layout & LAYOUT_IS_COMMON ? own
						: table_get(&hosts->processes, &(struct runtime_process_key){ layout });
}

void hosts_examine(struct hosts *hosts, const struct image *image, uint64_t layout, uint64_t token)
{
	uint64_t *seen = &hosts->seen[token % ARRAY_LEN(hosts->seen)];

	if ((token && *seen == token) || !layout)
		return;
	*seen = token;
	const struct host *before = find(hosts, image->pid, layout);
	/* An exec, or a new holder of the PID, may keep a common layout. */
	bool is_same = before && !before->has_ended && (!(layout & LAYOUT_IS_COMMON) || before->born == image->born);
	struct host host = is_same ? *before : (struct host){ 0 };
	uint32_t done = host.located;

	vec_each (mapping, &image->live)
		locate_in(hosts, mapping, token != 0, &done, &host);
	host.process.pid = image->pid;
	host.process.secret = hash_fold(hash_secret(), layout);
	host.born = image->born;
	if (done || before)
		publish(hosts, (struct runtime_process_key){ layout, image->pid }, &host);
}

const struct runtime_process *hosts_find(const struct hosts *hosts, uint32_t pid, uint64_t layout)
{
	const struct host *host = find(hosts, pid, layout);

	return host ? &host->process : NULL;
}

struct attaching {
	struct errand errand;
	struct hosts *hosts;
	uint64_t layout, born, began;
	enum runtime_kind kind;
	struct runtime_process process;
	enum attachment result;
	const char *refusal;
};

static void attach(struct errand *errand, const struct memory *memory)
{
	struct attaching *job = (struct attaching *)errand;
	struct runtime_process process = job->process;

	job->began = clock_now();
	job->result = runtime_table[job->kind]->attach(memory, &process, &job->refusal);
	job->process = process;
}

/* Other runtimes may have been located meanwhile, so only this one's part is taken. */
static void take_own_part(struct runtime_process *to, const struct attaching *job)
{
#define WALKER(name)                                                                                                   \
	if (job->kind == RUNTIME_##name)                                                                               \
		to->name = job->process.name;
#include "bpf/runtimes/runtimes.def"
}

static void take_attached(struct runtime_process *to, const struct attaching *job)
{
	memcpy(to->ranges, job->process.ranges, sizeof(to->ranges));
	to->rowless = job->process.rowless;
	to->epoch_address = job->process.epoch_address;
	to->present |= 1U << job->kind;
}

static void finish_attaching(struct errand *errand)
{
	AUTO_FREE struct attaching *job = (struct attaching *)errand;
	struct runtime_process_key key = { job->layout, errand->pid };
	struct host *entry = table_get(&job->hosts->processes, &key);

	if (!entry)
		return;
	entry->is_attaching = false;
	if (entry->born != job->born)
		return;
	entry->attempted_at = job->began;
	take_own_part(&entry->process, job);
	if (job->result == ATTACH_LATER && ++entry->attempts < MOST_ATTEMPTS)
		return;
	struct host host = *entry;
	if (job->result == ATTACHED) {
		take_attached(&host.process, job);
	} else if (job->refusal) {
		AUTO_FREE char *subject = mem_printf("process %u", errand->pid);

		note_refusal(job->hosts, subject, job->refusal);
	}
	host.process.awaited &= ~(1U << job->kind);
	publish(job->hosts, key, &host);
}

bool hosts_attach(struct hosts *hosts, const struct user_stack_record *record)
{
	struct host *host = table_get(&hosts->processes, &(struct runtime_process_key){ record->layout, record->pid });

	if (!host || !host->process.awaited || host->attempted_at > record->header.time)
		return false;
	if (!host->is_attaching) {
		struct attaching job = {
			.errand = { attach, finish_attaching, record->pid, record->tid },
			.hosts = hosts,
			.layout = record->layout,
			.born = host->born,
			.kind = (enum runtime_kind)__builtin_ctz(host->process.awaited),
			.process = host->process,
			.result = ATTACH_LATER,
		};

		host->is_attaching = true;
		errands_add(hosts->errands, mem_copy(&job, sizeof(job)));
	}
	return true;
}

void hosts_learn_file(struct hosts *hosts, const struct file *file)
{
	findings_in(hosts, file);
}

const struct recognition *hosts_recognition(struct hosts *hosts, const struct file *file, enum runtime_kind kind)
{
	const struct findings *findings = findings_in(hosts, file);

	return findings ? findings->of[kind] : NULL;
}

bool hosts_is_interpreter(struct hosts *hosts, const struct file *file, uint32_t runtimes)
{
	const struct findings *findings = findings_in(hosts, file);

	for (int kind = 0; findings && kind < RUNTIME_COUNT; kind++) {
		if (runtimes >> kind & 1 && findings->of[kind] && findings->of[kind]->is_interpreter)
			return true;
	}
	return false;
}

static uint32_t suspects_in(const char *path)
{
	uint32_t runtimes = 0;

	each_runtime (runtime, suspect)
		runtimes |= (uint32_t)runtime->suspect(path) << runtime_kind_of(runtime);
	return runtimes;
}

uint32_t hosts_suspect(const struct mapping_vec *mappings)
{
	uint32_t runtimes = 0;

	vec_each (mapping, mappings)
		runtimes |= suspects_in(mapping->origin->path);
	return runtimes;
}

uint32_t hosts_suspect_process(uint32_t pid)
{
	AUTO_VEC struct mapping_vec mappings = { 0 };

	procfs_mappings(pid, &mappings);
	uint32_t runtimes = hosts_suspect(&mappings);
	vec_each (mapping, &mappings)
		origin_release(mapping->origin);
	return runtimes;
}

void hosts_list_suspects(struct u32_vec *pids)
{
	AUTO_VEC struct u32_vec all = { 0 };

	procfs_list("/proc", &all);
	vec_each (pid, &all) {
		if (hosts_suspect_process(*pid))
			vec_push(pids, *pid);
	}
}

static bool descends_from(uint32_t pid, const struct u32_vec *ancestors)
{
	struct task_status status = { .parent = pid };

	for (int depth = 0; depth < MOST_GENERATIONS && procfs_status(status.parent, &status); depth++) {
		vec_each (ancestor, ancestors) {
			if (*ancestor == status.parent)
				return true;
		}
	}
	return false;
}

uint32_t hosts_foretell(const struct capture_options *options)
{
	uint32_t runtimes = options->command_path ? suspects_in(options->command_path) : 0;
	AUTO_VEC struct u32_vec all = { 0 };

	runtimes |= !options->pids.len || options->children ? usual_walkers() : 0;
	vec_each (pid, &options->pids)
		runtimes |= hosts_suspect_process(*pid);
	if (options->children && options->pids.len)
		procfs_list("/proc", &all);
	vec_each (pid, &all)
		runtimes |= descends_from(*pid, &options->pids) ? hosts_suspect_process(*pid) : 0;
	return runtimes;
}

void hosts_foretell_files(const struct capture_options *options, struct string_vec *paths)
{
	AUTO_FREE char *program = realpath(options->command_path, NULL);
	uint32_t runtimes = program ? suspects_in(program) : 0;

	if (!runtimes)
		return;
	vec_push(paths, mem_string(program));
	vec_each (library, &options->command_libraries) {
		if (suspects_in(*library))
			vec_push(paths, mem_string(*library));
	}
	*strrchr(program, '/') = 0;
	each_runtime (runtime, launched) {
		AUTO_FREE char *pattern = mem_printf("%s/%s", program, runtime->launched);
		glob_t found;

		if (!(runtimes >> runtime_kind_of(runtime) & 1) || glob(pattern, GLOB_BRACE, NULL, &found) != 0)
			continue;
		vec_push(paths, mem_string(found.gl_pathv[0]));
		globfree(&found);
	}
}

void hosts_trim(struct hosts *hosts)
{
	AUTO_TABLE struct table live = TABLE_OF_KEYS(struct runtime_process_key);

	for (size_t i = 0; i < hosts->processes.len; i++) {
		const struct runtime_process_key *key = table_key(&hosts->processes, i);
		uint32_t thread = key->pid ? procfs_live_thread((uint32_t)key->pid, (uint32_t)key->pid) : 0;

		if (!thread || procfs_layout(thread) != key->layout)
			continue;
		table_insert(&live, key, NULL);
		table_insert(&live, &(struct runtime_process_key){ key->layout }, NULL);
	}
	for (size_t i = hosts->processes.len; i-- > 0;) {
		struct runtime_process_key key = *(const struct runtime_process_key *)table_key(&hosts->processes, i);
		struct host *host = table_value(&hosts->processes, i);

		if (host->has_ended) {
			table_remove(&hosts->processes, &key);
		} else if (table_index(&live, &key) == TABLE_ABSENT) {
			host->has_ended = true;
			hosts->mirror->put_runtimes(hosts->mirror->context, &key, NULL);
		}
	}
	if (hosts->files.len > MOST_FILES)
		forget_files(hosts);
}
