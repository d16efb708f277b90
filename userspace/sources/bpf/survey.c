#include "sources/bpf/survey.h"

#include "capture/hosting/hosts.h"
#include "sources/perf/event_kinds.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Probes fire so often that copying stacks while tables are built would run out of budget. */
static struct error *probe_file(const struct survey *survey, uint32_t pid, struct file *file, const char *executable)
{
	AUTO_CLOSE int fd = file ? file_open_original(file) : -1;
	AUTO_CLOSE int located = executable ? open(executable, O_PATH | O_CLOEXEC) : -1;
	struct stat own;
	struct stat exe;

	if (fd < 0 || wary_stat(fd, &own) != 0)
		return NULL;
	drain_learn_file(survey->drain, file);
	return probes_attach(survey->probes, pid, file,
			     wary_stat(located, &exe) == 0 && own.st_dev == exe.st_dev && own.st_ino == exe.st_ino);
}

static struct error *probe_path(const struct survey *survey, const char *path)
{
	struct file *file = drain_open_path(survey->drain, path);
	struct error *error = probe_file(survey, survey->options->command_pid, file, survey->options->command_path);

	file_release(file);
	return error;
}

static void learn_path(const struct survey *survey, const char *path)
{
	struct file *file = drain_open_path(survey->drain, path);

	if (file)
		drain_learn_file(survey->drain, file);
	file_release(file);
}

/* A JIT's frames in a copied stack are read from the live process, once the table of its runtime is there, which takes
 * longer than a short command runs. And a program that starts takes page faults faster than copies can be kept. */
static void learn_files(const struct survey *survey)
{
	AUTO_VEC struct string_vec paths = { 0 };

	hosts_foretell_files(survey->options, &paths);
	vec_each (path, &paths) {
		learn_path(survey, *path);
		free((void *)*path);
	}
	if (!event_is_kernel_count(survey->options->event))
		return;
	learn_path(survey, survey->options->command_path);
	vec_each (path, &survey->options->command_libraries)
		learn_path(survey, *path);
}

static struct error *learn_command(const struct survey *survey)
{
	drain_follow_process(survey->drain, survey->options->command_pid);
	learn_files(survey);
	if (!survey->probes)
		return NULL;
	TRY(probe_path(survey, survey->options->command_path));
	vec_each (path, &survey->options->command_libraries)
		TRY(probe_path(survey, *path));
	return NULL;
}

/* Only the executable of a process that the user named may be probed for the whole machine. */
static struct error *learn_process(const struct survey *survey, uint32_t pid, bool was_named)
{
	const struct image *image = drain_learn_process(survey->drain, pid);
	AUTO_FREE char *executable = was_named ? mem_printf("/proc/%u/exe", pid) : NULL;

	if (!image || !survey->probes)
		return NULL;
	vec_each (mapping, &image->live) {
		if (mapping->origin->kind == ORIGIN_FILE)
			TRY(probe_file(survey, pid, mapping->origin->file, executable));
	}
	return NULL;
}

/* A thread that sleeps throughout is sampled once, so its runtime must be known by then. */
static void learn_suspects(const struct survey *survey)
{
	AUTO_VEC struct u32_vec pids = { 0 };

	hosts_list_suspects(&pids);
	vec_each (pid, &pids)
		drain_learn_process(survey->drain, *pid);
}

/* One that is never sampled still makes calls, waits and forks. */
static struct error *learn_descendants(const struct survey *survey)
{
	AUTO_VEC struct u32_vec pids = { 0 };

	targets_list_descendants(survey->targets, survey->program, &pids);
	vec_each (pid, &pids) {
		drain_follow_process(survey->drain, *pid);
		if (survey->probes || survey->program->has_waits || hosts_suspect_process(*pid))
			TRY(learn_process(survey, *pid, false));
	}
	return NULL;
}

struct error *survey_targets(const struct survey *survey)
{
	if (survey->program->has_waits && (survey->options->all || survey->options->cgroup))
		learn_suspects(survey);
	vec_each (process, &survey->targets->processes)
		TRY(survey->options->command_pid ? learn_command(survey) : learn_process(survey, process->pid, true));
	TRY(learn_descendants(survey));
	return survey->probes ? probes_start(survey->probes) : NULL;
}
