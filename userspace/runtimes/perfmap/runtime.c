/* The row for code that is in no file, and is named by the perf map or jitdump file that its process writes. */
#include "runtimes/runtime.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/safe_open.h"
#include "base/text.h"
#include "process/procfs.h"
#include "runtimes/perfmap/flags.h"
#include "runtimes/perfmap/jit.h"
#include "runtimes/perfmap/names.h"

/* Names that no sample has needed for this long are let go, and read again if need be. */
#define IDLE_LIFE (120 * NS_PER_S)
/* A process with no sample for this long is not watched. */
#define IDLE_WATCH (10 * NS_PER_S)
/* How long a name may take that is only on its way through a buffer. */
#define BUFFER_DELAY (2 * NS_PER_S)
#include <fcntl.h>

enum { MOST_ENDED = 64, MOST_BYTES = 256 << 20 };

struct jits {
	const struct runtime_options *options;
	struct table processes;
	uint64_t round;
	size_t bytes;
	uint32_t unnamed[JIT_RUNTIME_COUNT]; /* a process of each runtime that had no map, or 0 */
};

struct process_key {
	uint64_t pid, born;
};

struct process {
	struct jit_names *names;
	size_t bytes;
	uint64_t round, last_used;
	bool had_ended; /* before its files were last read */
};

/* What it takes to find a process's files, even after it has gone. A folder may be a mount of its own, which leaves the
 * root when the namespace ends. */
struct owner {
	struct image_note note;
	struct jit_process process;
	enum jit_runtime runtime;
};

static const struct owner *owner_of(const struct image *image)
{
	return (const struct owner *)image->note;
}

static void destroy_owner(struct image_note *note)
{
	AUTO_FREE struct owner *owner = (struct owner *)note;

	fd_close_at(&owner->process.map_folder);
	fd_close_at(&owner->process.dump_folder);
	free((void *)owner->process.dump_path);
	free(owner->process.growth);
}

/* On the monotonic clock, or earlier if the machine has since been suspended. 0 if it is not known. */
static uint64_t start_time_of(uint32_t pid)
{
	uint64_t started = procfs_stat_field(pid, STAT_START_TIME) * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
	uint64_t age = clock_read(CLOCK_BOOTTIME) - started, now = clock_now();
	return started && age < now ? now - age : 0;
}

static void hold_folders(struct jit_process *process, int root)
{
	process->map_folder = safe_locate_without_links(root, JIT_MAP_FOLDER);
	if (process->dump_path) {
		AUTO_FREE char *folder =
			mem_copy(process->dump_path, (size_t)(basename(process->dump_path) - process->dump_path));

		process->dump_folder = safe_locate_without_links(root, folder);
	}
}

static void learn_owner(struct image *image)
{
	struct task_status status = { .local_pid = image->pid };

	if (image->note)
		return;
	if (!image->ended)
		procfs_status(image->pid, &status);
	struct owner *owner = mem_alloc(sizeof(*owner));
	struct jit_process *process = &owner->process;

	owner->note.destroy = destroy_owner;
	*process = (struct jit_process){ -1,
					 -1,
					 status.local_pid,
					 status.uid,
					 (image->ended ? 0 : start_time_of(image->pid)) ?: image->born,
					 .growth = growth_create() };
	vec_each (mapping, &image->live) {
		const char *path = mapping->origin->path;

		owner->runtime = owner->runtime ?: jit_runtime_of(path);
		if (!process->dump_path && jit_is_dump_path(path))
			process->dump_path = mem_string(path);
	}
	if (image->root)
		hold_folders(process, image->root->fd);
	image->note = &owner->note;
}

static struct jit_process describe(const struct image *image)
{
	struct jit_process process = owner_of(image)->process;

	process.ended = image->ended;
	return process;
}

static uint64_t watch(const struct image *image, uint64_t now)
{
	struct jit_process process = describe(image);

	if (now >= growth_next_look(process.growth))
		jit_look_at_map(&process);
	return process.ended || image->last_used + IDLE_WATCH < now ? TIME_NEVER : growth_next_look(process.growth);
}

static void *create(const struct runtime_options *options)
{
	struct jits jits = { .options = options, .processes = TABLE(struct process_key, struct process) };

	return mem_copy(&jits, sizeof(jits));
}

static void destroy(void *state)
{
	struct jits *jits = state;

	for (size_t i = 0; i < jits->processes.len; i++)
		jit_names_destroy(((struct process *)table_value(&jits->processes, i))->names);
	table_deinit(&jits->processes);
	free(jits);
}

/* A process's files are read once more in each round, when its code is first asked for. */
static void begin_round(void *state)
{
	struct jits *jits = state;
	uint64_t now = clock_now();
	size_t ended = 0;

	jits->round++;
	for (size_t i = jits->processes.len; i-- > 0;) {
		struct process *process = table_value(&jits->processes, i);
		struct process_key key = *(const struct process_key *)table_key(&jits->processes, i);

		if (now - process->last_used < IDLE_LIFE && (!process->had_ended || ++ended <= MOST_ENDED))
			continue;
		jits->bytes -= process->bytes;
		jit_names_destroy(process->names);
		table_remove(&jits->processes, &key);
	}
}

static struct process *process_of(struct jits *jits, const struct image *image)
{
	struct process *process = table_put(&jits->processes, &(struct process_key){ image->pid, image->born }, NULL);

	process->names = process->names ?: jit_names_create();
	return process;
}

static void expect(void *state, const struct image *image, uint64_t address)
{
	jit_names_expect(process_of(state, image)->names, address);
}

static const struct process *refreshed(struct jits *jits, const struct image *image)
{
	struct process *process = process_of(jits, image);

	if (process->round == jits->round && !jit_names_are_lacking(process->names))
		return process;
	struct jit_process described = describe(image);
	size_t room = jits->bytes < MOST_BYTES ? MOST_BYTES - jits->bytes : 0;
	size_t allowed = budget_room() / 2;
	jit_names_refresh(process->names, &described, room < allowed ? room : allowed);
	jits->bytes -= process->bytes;
	*process = (struct process){ process->names, jit_names_bytes(process->names), jits->round, clock_now(),
				     described.ended != 0 };
	jits->bytes += process->bytes;
	return process;
}

/* Any process may yet write a map, but only a JVM is known to, and Node's has each name at once. */
static bool is_worth_waiting(const struct image *image, bool is_recent, enum patience patience)
{
	if (patience == PATIENCE_NONE)
		return false;
	return owner_of(image)->runtime == JIT_JVM ||
	       (patience == PATIENCE_FULL &&
		(is_recent || owner_of(image)->process.dump_path || owner_of(image)->runtime != JIT_NODE));
}

static enum lookup name_address(void *state, const struct image *image, uint64_t address, struct interval when,
				enum patience patience, struct profile *profile, struct u32_vec *frames)
{
	struct jits *jits = state;
	const struct process *process = refreshed(jits, image);
	bool is_recent = when.until + BUFFER_DELAY > process->last_used;
	enum jit_doubt doubt;
	const char *name = jit_names_find(process->names, address, when, &doubt);
	struct frame frame = { .kind = FRAME_NATIVE };

	if (doubt == JIT_UNFLUSHED && patience == PATIENCE_FULL && is_recent && !process->had_ended)
		return LOOKUP_AWAITED;
	/* An address that has changed hands before may well have again. */
	if (doubt == JIT_UNFLUSHED)
		jit_names_find(process->names, address, (struct interval){ 0, when.until }, &doubt);
	if (doubt == JIT_VARIES) {
		owner_of(image)->process.growth->matters = true;
		return LOOKUP_VARIES;
	}
	if (name) {
		frame = jit_name_frame(profile, name, jits->options->signatures);
	} else if (!process->had_ended && is_worth_waiting(image, is_recent, patience)) {
		return LOOKUP_AWAITED;
	} else {
		frame.name = frame.module = profile_add_string(profile, ANONYMOUS_CODE);
		if (!jit_names_exist(process->names))
			jits->unnamed[owner_of(image)->runtime] = image->pid;
	}
	vec_push(frames, profile_add_frame(profile, &frame));
	return LOOKUP_DONE;
}

static bool hides(const void *state, const struct profile *profile, uint32_t frame)
{
	const struct jits *jits = state;
	const char *name = profile_string(profile, profile_frame(profile, frame)->name);

	return !jits->options->show_interpreter && text_starts_with(name, "Builtins_") &&
	       text_ends_with(name, "Handler");
}

/* A runtime that is walked leaves next to no samples in code without a name. */
static bool lacks_names(const struct profile *profile)
{
	int metric = profile_default_metric(profile);
	double nameless = 0;

	for (uint32_t i = 0; i < profile->samples.len; i++) {
		struct stack stack = profile_stack(profile, profile_sample(profile, i)->stack);
		size_t at = 0;

		for (; at < stack.depth; at++) {
			const char *name = profile_string(profile, profile_frame(profile, stack.frames[at])->name);

			if (strcmp(name, ANONYMOUS_CODE) == 0)
				break;
		}
		nameless += at < stack.depth ? profile_value(profile, i, metric) : 0;
	}
	return nameless > profile_total(profile, metric) / 100;
}

static double broken_in_named_code(const struct profile *profile)
{
	double count = 0;

	vec_each (tally, &profile->info.incomplete) {
		if (strcmp(profile_string(profile, tally->module), JIT_MODULE) == 0)
			count += tally->count;
	}
	return count;
}

static void advise(const void *state, const struct profile *profile)
{
	const struct jits *jits = state;

	for (enum jit_runtime runtime = JIT_NO_RUNTIME + 1; runtime < JIT_RUNTIME_COUNT; runtime++) {
		if (jits->unnamed[runtime] && lacks_names(profile))
			jit_runtime_advise(runtime, jits->unnamed[runtime]);
	}
	if (broken_in_named_code(profile) > profile->info.user_stacks / 10)
		notice("many stacks end in generated code that keeps no frame pointer: a JVM needs "
		       "-XX:+PreserveFramePointer");
}

static const char *foresee(uint32_t pid, const char *path, struct outlook *outlook)
{
	struct task_status status;

	if (jit_runtime_of(path) != JIT_DOTNET || !procfs_status(pid, &status))
		return NULL;
	AUTO_FREE char *link = mem_printf("/proc/%u/root", pid), *name = mem_printf("perf-%u.map", status.local_pid);
	AUTO_CLOSE int root = open(link, O_PATH | O_CLOEXEC), folder = safe_locate_without_links(root, JIT_MAP_FOLDER);
	if (faccessat(folder, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		*outlook = (struct outlook){ "compiled methods with their classes, from its perf map",
					     "files, lines, or the names of precompiled methods" };
	else
		*outlook = (struct outlook){ "native frames", "its methods: start it with DOTNET_PerfMapEnabled=1" };
	return ".NET";
}

const struct runtime perfmap_runtime = {
	.label = "generated",
	.meet = learn_owner,
	.watch = watch,
	.create = create,
	.destroy = destroy,
	.begin_window = begin_round,
	.expect = expect,
	.name_address = name_address,
	.hides = hides,
	.foresee = foresee,
	.advise = advise,
	.set_flags = jit_runtime_set_flags,
};
