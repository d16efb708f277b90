#include "sources/bpf/probes/probes.h"

#include "arch/arch.h"
#include "base/text.h"
#include "base/worker.h"
#include "capture/collector.h"
#include "process/procfs.h"
#include "sources/bpf/probes/sites.h"
#include "sources/bpf/probes/totals.h"
#include "sources/bpf/probes/uprobe.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

#define MOST_FUNCTIONS 64
#define EVERY_PROCESS 0
/* For when too few samples landed in the probes to measure them. */
#define USUAL_HIT_NS 5000
#define ENOUGH_SAMPLES 20

struct inode_key {
	uint64_t device, inode;
};

struct probed_file {
	struct file *file;
	struct probe_site_vec sites;
	size_t counted; /* the sites before the allocator's */
	size_t first_counter;
	bool is_probed_everywhere;
};

/* The probes of one file in one process. */
struct attachment_key {
	uint64_t file; /* an entry of `files` */
	uint64_t pid;
};

/* A process with new code, or with pid 0 the order to take all probes out. */
struct offer {
	uint32_t pid;
	struct VEC(struct file *) files;
};

struct probes {
	const struct capture_options *options;
	const struct program *program;
	struct worker *worker;
	atomic_bool is_stopped;

	/* The worker's, once it has started. */
	struct symbolizer *symbolizer;
	struct probe_pattern_vec patterns;
	struct table files; /* struct inode_key -> struct probed_file */
	struct table attachments; /* struct attachment_key -> struct u32_vec of descriptors */
	size_t functions;
	bool has_scoped[2]; /* counts, allocations: probes that are for one process only */

	pthread_mutex_t lock; /* for the rest */
	struct probe_counter_vec counters, allocators;
	bool may_miss[2];
	struct VEC(char *) notes;
};

struct error *probes_create(const struct capture_options *options, const struct program *program,
			    struct probes **probes)
{
	*probes = mem_alloc(sizeof(**probes));
	**probes = (struct probes){
		.options = options,
		.program = program,
		.symbolizer = symbolizer_create(&options->symbols),
		.files = TABLE(struct inode_key, struct probed_file),
		.attachments = TABLE(struct attachment_key, struct u32_vec),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return probe_patterns_parse(&options->count_calls, &(*probes)->patterns);
}

static void detach(struct probes *probes, size_t index)
{
	struct attachment_key key = *(const struct attachment_key *)table_key(&probes->attachments, index);
	struct u32_vec *links = table_value(&probes->attachments, index);

	vec_each (link, links)
		close((int)*link);
	vec_free(links);
	table_remove(&probes->attachments, &key);
}

static void detach_all(struct probes *probes)
{
	while (probes->attachments.len)
		detach(probes, probes->attachments.len - 1);
}

static void discard_offer(void *context, void *job)
{
	struct offer *offer = job;

	vec_each (file, &offer->files)
		file_release(*file);
	vec_free(&offer->files);
	free(offer);
}

void probes_destroy(struct probes *probes)
{
	if (!probes)
		return;
	worker_stop(probes->worker, discard_offer);
	detach_all(probes);
	for (size_t i = 0; i < probes->files.len; i++) {
		struct probed_file *probed = table_value(&probes->files, i);

		file_release(probed->file);
		vec_free(&probed->sites);
	}
	vec_each (note, &probes->notes)
		free(*note);
	vec_free(&probes->notes);
	vec_free(&probes->counters);
	vec_free(&probes->allocators);
	table_deinit(&probes->files);
	table_deinit(&probes->attachments);
	probe_patterns_deinit(&probes->patterns);
	symbolizer_destroy(probes->symbolizer);
	free(probes);
}

static struct error *plan_file(struct probes *probes, struct probed_file *probed)
{
	size_t functions = probes->functions;

	probe_sites_find(probes->symbolizer, probed->file, &probes->patterns, probes->options, &probed->sites);
	vec_each (site, &probed->sites) {
		functions += site->role == PROBE_COUNT;
		probed->counted += site->role < PROBE_MALLOC;
	}
	if (functions > MOST_FUNCTIONS || probes->counters.len + probed->counted > MAX_PROBES) {
		probed->sites.len = 0;
		return error_new(
			"--count-calls matches %zu functions or more, counting those in %s, and the limit is %d "
			"because each call is slowed; narrow the pattern, or name a file as in libfoo.so:GLOB",
			functions, file_path(probed->file), MOST_FUNCTIONS);
	}
	probes->functions = functions;
	pthread_mutex_lock(&probes->lock);
	probed->first_counter = probes->counters.len;
	vec_each (site, &probed->sites)
		vec_push(site->role < PROBE_MALLOC ? &probes->counters : &probes->allocators, { probed->file, *site });
	pthread_mutex_unlock(&probes->lock);
	return NULL;
}

static void add_note(struct probes *probes, struct error *error)
{
	enum { MOST_NOTES = 8 };

	pthread_mutex_lock(&probes->lock);
	if (error && probes->notes.len < MOST_NOTES)
		vec_push(&probes->notes, mem_printf("Not probed: %s.", error->message));
	pthread_mutex_unlock(&probes->lock);
	error_destroy(error);
}

static void mark_missed(struct probes *probes, bool calls, bool allocations)
{
	pthread_mutex_lock(&probes->lock);
	probes->may_miss[0] |= calls;
	probes->may_miss[1] |= allocations;
	pthread_mutex_unlock(&probes->lock);
}

/* Returns an errno value, or 0. */
static int attach_sites(const struct uprobe_target *target, const struct probed_file *probed, size_t first,
			size_t count, struct u32_vec *links)
{
	AUTO_VEC struct u64_vec offsets = { 0 };
	AUTO_VEC struct u64_vec cookies = { 0 };
	uint64_t more_arguments = arch_native.arguments[2] | (uint64_t)arch_native.arguments[3] << 8;

	for (size_t i = first; i < first + count; i++) {
		const struct probe_site *site = &probed->sites.items[i];

		vec_push(&offsets, site->offset);
		vec_push(&cookies,
			 PROBE_COOKIE(site->role, site->reg,
				      site->role >= PROBE_MALLOC ? more_arguments : probed->first_counter + i));
	}
	return uprobe_attach(target, offsets.items, cookies.items, count, links);
}

/* One instruction that the kernel cannot step fails a whole batch, and then the sites go in one by one. */
static struct error *attach_part(struct probes *probes, const struct probed_file *probed, int fd, uint32_t pid,
				 bool is_allocator, struct u32_vec *links)
{
	enum { KERNEL_ENOTSUPP = 524 };
	const struct program *program = probes->program;
	struct uprobe_target target = { is_allocator ? program->on_allocator : program->on_probe,
					program->probes_in_batches, fd, pid };
	size_t first = is_allocator ? probed->counted : 0, end = is_allocator ? probed->sites.len : probed->counted;
	bool is_done =
		target.in_batches && end > first && attach_sites(&target, probed, first, end - first, links) == 0;
	const char *path = file_path(probed->file);

	for (size_t i = first; i < end; i++) {
		const struct probe_site *site = &probed->sites.items[i];
		int code = is_done ? 0 : attach_sites(&target, probed, i, 1, links);

		probes->has_scoped[is_allocator] |= pid != EVERY_PROCESS;
		if (code || probes->worker)
			mark_missed(probes, !is_allocator, is_allocator);
		if (code == KERNEL_ENOTSUPP || code == EOPNOTSUPP)
			add_note(probes,
				 error_new("the kernel cannot probe the instruction at %s+0x%lx", path, site->offset));
		else if (code && code != ESRCH)
			return error_errno(code, "cannot put a uprobe in %s (see 'flametap doctor')", path);
	}
	return NULL;
}

struct error *probes_attach(struct probes *probes, uint32_t pid, struct file *file, bool is_executable)
{
	AUTO_CLOSE int fd = file_open_original(file);
	struct stat status;
	bool is_new;

	if (fd < 0 || wary_stat(fd, &status) != 0)
		return NULL;
	uint32_t entry = table_insert(&probes->files, &(struct inode_key){ status.st_dev, status.st_ino }, &is_new);
	struct probed_file *probed = table_value(&probes->files, entry);
	if (is_new) {
		probed->file = file_retain(file);
		probed->is_probed_everywhere =
			is_executable && (probes->options->children || probes->options->command_pid);
		TRY(plan_file(probes, probed));
	}
	if (!probed->sites.len)
		return NULL;
	pid = probed->is_probed_everywhere ? EVERY_PROCESS : pid;
	struct u32_vec *links = table_put(&probes->attachments, &(struct attachment_key){ entry, pid }, &is_new);
	if (!is_new)
		return NULL;
	TRY(attach_part(probes, probed, fd, pid, false, links));
	return attach_part(probes, probed, fd, pid, true, links);
}

/* Taking a probe out is slow, so it waits until there are many. */
static void detach_from_the_dead(struct probes *probes)
{
	enum { PATIENCE = 64 };

	for (size_t i = probes->attachments.len; probes->attachments.len > PATIENCE && i-- > 0;) {
		const struct attachment_key *key = table_key(&probes->attachments, i);

		if (key->pid != EVERY_PROCESS && procfs_is_gone((uint32_t)key->pid))
			detach(probes, i);
	}
}

static void take_offer(void *context, void *job)
{
	struct probes *probes = context;
	const struct offer *offer = job;
	bool was_there_from_start = offer->pid == probes->options->command_pid;

	vec_each (pid, &probes->options->pids)
		was_there_from_start |= *pid == offer->pid;
	if (!offer->pid) {
		detach_all(probes);
		return;
	}
	if (!was_there_from_start)
		mark_missed(probes, probes->has_scoped[0], probes->has_scoped[1]);
	if (probes->is_stopped || procfs_is_gone(offer->pid))
		return;
	vec_each (file, &offer->files)
		add_note(probes, probes_attach(probes, offer->pid, *file, false));
	detach_from_the_dead(probes);
}

struct error *probes_start(struct probes *probes)
{
	vec_each (pattern, &probes->patterns) {
		if (!pattern->has_matched && (pattern->module_was_seen || !pattern->module))
			return error_new(
				"--count-calls %s matches no function in the target or its libraries; one that was "
				"inlined everywhere or stripped cannot be counted, and one in a file that is loaded "
				"later needs that file's name, as in libfoo.so:%s",
				pattern->text, pattern->glob);
	}
	return worker_start("flametap-probes", take_offer, probes, -1, &probes->worker);
}

void probes_offer(struct probes *probes, uint32_t pid, const struct image *image)
{
	struct offer *offer = mem_alloc(sizeof(*offer));

	for (void *done; (done = worker_take(probes->worker));)
		discard_offer(probes, done);
	offer->pid = pid;
	for (size_t i = 0; image && i < image->live.len; i++) {
		const struct origin *origin = image->live.items[i].origin;

		if (origin->kind == ORIGIN_FILE && origin->file)
			vec_push(&offer->files, file_retain(origin->file));
	}
	worker_add(probes->worker, offer);
}

void probes_stop(struct probes *probes)
{
	if (!probes)
		return;
	probes->is_stopped = true;
	worker_add(probes->worker, mem_alloc(sizeof(struct offer)));
}

void probes_enter_totals(struct probes *probes, struct window *window, struct symbolizer *symbolizer,
			 const struct ledger *ledger)
{
	AUTO_VEC struct probe_counter_vec counters = { 0 };

	pthread_mutex_lock(&probes->lock);
	vec_append(&counters, probes->counters.items, probes->counters.len);
	vec_append(&counters, probes->allocators.items, probes->allocators.len);
	pthread_mutex_unlock(&probes->lock);
	probe_totals_find_skid(&counters, window);
	probe_totals_enter(&counters, window, symbolizer, ledger);
}

static void note_cost(uint64_t hits, struct profile *profile)
{
	uint32_t marker = profile_add_marker(profile, MARKER_PROBE_OVERHEAD);
	double samples = 0;
	double time = 0;

	for (uint32_t i = 0; i < profile->samples.len; i++) {
		struct stack stack = profile_stack(profile, profile_sample(profile, i)->stack);

		if (!stack.depth || stack.frames[stack.depth - 1] != marker)
			continue;
		/* That under the scheduler is the cost of timing waits. */
		if (stack.depth > 1 && profile_frame(profile, stack.frames[stack.depth - 2])->kind == FRAME_KERNEL)
			continue;
		samples += profile_value(profile, i, profile_find_metric(profile, METRIC_SAMPLES));
		time += profile_value(profile, i, profile_find_metric(profile, METRIC_TIME));
	}
	AUTO_FREE char *note =
		mem_printf("The probes were hit %s times, which cost the target an estimated %s. Samples "
			   "that landed in them are under " MARKER_PROBE_OVERHEAD ".",
			   text_count((double)hits).text,
			   text_time(samples >= ENOUGH_SAMPLES && time > 0 ? time : (double)hits * USUAL_HIT_NS).text);
	profile_add_once(profile, &profile->info.notes, note);
}

/* A pattern that names a file is not refused at the start, since that file may be loaded later. */
static void note_unmatched(const struct probes *probes, struct profile *profile)
{
	vec_each (pattern, &probes->patterns) {
		if (pattern->has_matched)
			continue;
		AUTO_FREE char *note = mem_printf("--count-calls %s matched nothing: the target was not seen with such "
						  "a file, or the file has no such function.",
						  pattern->text);
		profile_add_once(profile, &profile->info.notes, note);
	}
}

void probes_add_notes(struct probes *probes, uint64_t hits, struct profile *profile)
{
	struct profile_info *info = &profile->info;

	note_cost(hits, profile);
	if (probes->is_stopped)
		note_unmatched(probes, profile);
	pthread_mutex_lock(&probes->lock);
	vec_each (note, &probes->notes)
		profile_add_once(profile, &info->notes, *note);
	if (probes->may_miss[0])
		profile_add_once(profile, &info->lower_bounds, METRIC_CALLS);
	if (probes->may_miss[1]) {
		profile_add_once(profile, &info->lower_bounds, METRIC_BYTES);
		profile_add_once(profile, &info->lower_bounds, METRIC_ALLOCATIONS);
		if (probes->options->leaks)
			profile_add_once(profile, &info->lower_bounds, METRIC_HELD);
	}
	if (probes->may_miss[0] || probes->may_miss[1])
		profile_add_once(
			profile, &info->notes,
			"Some code ran before it could be probed, as a new process's libraries do, so counts and "
			"bytes from there are lower bounds.");
	pthread_mutex_unlock(&probes->lock);
}
