#include "sources/bpf/targets.h"

#include "capture/cgroups.h"
#include "process/procfs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static bool has_process(const struct targets *targets, uint32_t pid)
{
	vec_each (process, &targets->processes) {
		if (process->pid == pid)
			return true;
	}
	return false;
}

static bool has_ended(int pidfd)
{
	return poll(&(struct pollfd){ pidfd, POLLIN }, 1, 0) > 0;
}

static struct error *add_process(struct targets *targets, uint32_t pid)
{
	struct task_status status;

	if (has_process(targets, pid))
		return NULL;
	if (!procfs_status(pid, &status))
		return error_new("cannot record PID %u: there is no such process; find it with ps or pgrep", pid);
	if (status.pid != pid)
		return error_new("cannot record PID %u: it is a thread of process %u; use -p %u, or --tid %u", pid,
				 status.pid, status.pid, pid);
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (pidfd < 0)
		return error_errno(errno, "cannot record PID %u", pid);
	vec_push(&targets->processes, { pid, pidfd });
	if (has_ended(pidfd))
		return error_new("cannot record PID %u: it has already exited; find a live one with ps or pgrep", pid);
	AUTO_FREE char *before = targets->description;
	targets->description =
		mem_printf("%s%sPID %u (%s)", before ? before : "", before ? ", " : "", pid, status.name);
	return NULL;
}

static struct error *add_thread(struct targets *targets, uint32_t tid)
{
	struct task_status status;

	if (!procfs_status(tid, &status))
		return error_new("cannot record thread %u: there is no such thread; list them with ps -L -p PID", tid);
	if (!targets->options->pids.len)
		return add_process(targets, status.pid);
	if (!has_process(targets, status.pid))
		return error_new("cannot record thread %u: it belongs to process %u; add that to -p", tid, status.pid);
	return NULL;
}

bool targets_include(const struct program *program, uint32_t pid)
{
	return program->target_pids[pid / 64] >> pid % 64 & 1;
}

/* Adds the descendants that exist already. Those born from now on are marked in BPF. */
static void mark_descendants(const struct program *program)
{
	AUTO_VEC struct u32_vec pids = { 0 };
	AUTO_VEC struct u32_vec parents = { 0 };

	procfs_list("/proc", &pids);
	vec_each (pid, &pids) {
		struct task_status status = { 0 };

		procfs_status(*pid, &status);
		vec_push(&parents, *pid == (uint32_t)getpid() ? 0 : status.parent);
	}
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < pids.len; i++) {
			uint32_t pid = pids.items[i];

			if (targets_include(program, pid) || !targets_include(program, parents.items[i]))
				continue;
			program->target_pids[pid / 64] |= 1ULL << pid % 64;
			grew = true;
		}
	}
}

struct error *targets_init(struct targets *targets, const struct capture_options *options)
{
	*targets = (struct targets){ .options = options, .cgroup = -1 };
	if (options->all)
		targets->description = mem_string("all processes");
	if (options->cgroup) {
		targets->description = mem_printf("cgroup %s", options->cgroup);
		TRY(cgroup_open(options->cgroup, &targets->cgroup, &targets->cgroup_id));
		targets->cgroup_was_populated = cgroup_is_populated(targets->cgroup);
	}
	if (options_choose(options)) {
		TRY(chosen_create(options, &targets->chosen));
		targets->description = mem_string(targets->chosen->description);
	}
	if (options->command_pid) {
		TRY(add_process(targets, options->command_pid));
		/* Only the name: arguments can hold secrets, and profiles get passed around. */
		free(targets->description);
		targets->description = mem_string(basename(options->command_path));
	}
	vec_each (pid, &options->pids)
		TRY(add_process(targets, *pid));
	vec_each (tid, &options->tids)
		TRY(add_thread(targets, *tid));
	return NULL;
}

void targets_deinit(struct targets *targets)
{
	if (!targets->options)
		return;
	vec_each (process, &targets->processes)
		fd_close_at(&process->pidfd);
	vec_free(&targets->processes);
	fd_close_at(&targets->cgroup);
	chosen_destroy(targets->chosen);
	free(targets->known_marks);
	free(targets->description);
}

/* BPF is at work already. The second look finds those that it saw leave while they had no mark to take. */
static void mark_chosen(const struct chosen *chosen, const struct program *program)
{
	AUTO_VEC struct u32_vec first = { 0 };
	AUTO_VEC struct u32_vec second = { 0 };
	AUTO_TABLE struct table stayed = TABLE_OF_KEYS(uint32_t);

	chosen_list(chosen, &first);
	vec_each (pid, &first)
		program->target_pids[*pid / 64] |= 1ULL << *pid % 64;
	chosen_list(chosen, &second);
	vec_each (pid, &second)
		table_insert(&stayed, pid, NULL);
	vec_each (pid, &first) {
		if (table_index(&stayed, pid) == TABLE_ABSENT)
			program->target_pids[*pid / 64] &= ~(1ULL << *pid % 64);
	}
}

void targets_mark(struct targets *targets, const struct program *program)
{
	const uint8_t present = 1;

	vec_each (tid, &targets->options->tids)
		bpf_map_update_elem(program->target_threads, tid, &present, BPF_ANY);
	vec_each (process, &targets->processes) {
		if (process->pid != targets->options->command_pid)
			program->target_pids[process->pid / 64] |= 1ULL << process->pid % 64;
	}
	if (targets->chosen)
		mark_chosen(targets->chosen, program);
	if (targets->options->children && !targets->options->command_pid)
		mark_descendants(program);
	if (targets->chosen && program->probe_count)
		targets->known_marks = mem_copy((const void *)program->target_pids, MAX_PID / 8);
}

void targets_list_newcomers(struct targets *targets, const struct program *program, struct u32_vec *pids)
{
	for (uint32_t word = 0; targets->known_marks && word < MAX_PID / 64; word++) {
		uint64_t marks = program->target_pids[word];

		for (uint64_t added = marks & ~targets->known_marks[word]; added; added &= added - 1)
			vec_push(pids, word * 64 + (uint32_t)__builtin_ctzll(added));
		targets->known_marks[word] = marks;
	}
}

/* The lowest marked PID above `pid`, or 0. */
static uint32_t next_marked(const struct program *program, uint32_t pid)
{
	for (uint32_t from = pid + 1; from < MAX_PID; from += 64 - from % 64) {
		uint64_t bits = program->target_pids[from / 64] >> from % 64;

		if (bits)
			return from + (uint32_t)__builtin_ctzll(bits);
	}
	return 0;
}

void targets_list_descendants(const struct targets *targets, const struct program *program, struct u32_vec *pids)
{
	for (uint32_t pid = 0; (targets->options->children || targets->chosen) && (pid = next_marked(program, pid));) {
		if (!has_process(targets, pid))
			vec_push(pids, pid);
	}
}

/* BPF leaves the marks of the dead until their PIDs are used again, and each would cost a system call at every look. */
static bool has_live_descendant(const struct program *program)
{
	for (uint32_t pid = 0; (pid = next_marked(program, pid));) {
		AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

		if (pidfd < 0 && errno == ESRCH)
			program->target_pids[pid / 64] &= ~(1ULL << pid % 64);
		else if (pidfd >= 0 && !has_ended(pidfd))
			return true;
	}
	return false;
}

static bool has_live_thread(const struct targets *targets)
{
	struct task_status status;

	vec_each (tid, &targets->options->tids) {
		if (procfs_status(*tid, &status) && status.state != 'Z' && has_process(targets, status.pid))
			return true;
	}
	return false;
}

bool targets_have_ended(struct targets *targets, const struct program *program)
{
	bool any_alive = targets->options->all;

	/* Another may start at any time. */
	if (targets->chosen)
		return false;
	if (targets->cgroup >= 0) {
		bool is_populated = cgroup_is_populated(targets->cgroup);

		targets->cgroup_was_populated |= is_populated;
		return targets->cgroup_was_populated && !is_populated;
	}
	vec_each (process, &targets->processes) {
		if (process->pidfd >= 0 && has_ended(process->pidfd)) {
			close(process->pidfd);
			process->pidfd = -1;
		}
		any_alive |= process->pidfd >= 0;
	}
	if (targets->options->tids.len)
		return !has_live_thread(targets);
	return !any_alive && !(targets->options->children && has_live_descendant(program));
}
