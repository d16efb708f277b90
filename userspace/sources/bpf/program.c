#include "sources/bpf/program.h"

#include "base/clock.h"
#include "base/hash.h"
#include "capture/hosting/hosts.h"
#include "process/procfs.h"
#include "sources/bpf/kernel_features.h"
#include "sources/bpf/kernel_types.h"
#include "sources/bpf/probes/uprobe.h"
#include "sources/bpf/requirements.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <flametap.skel.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define INITIAL_PID_NAMESPACE 0xeffffffcU
#define BASIC_RUNTIME_PROCESSES 2048
#define LOG_STATISTICS 4 /* the verifier's BPF_LOG_STATS */

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return level == LIBBPF_DEBUG && !strstr(format, "PROG LOAD LOG") ? 0 : vfprintf(stderr, format, args);
}

static bool is_in_nested_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != INITIAL_PID_NAMESPACE;
}

static enum target_kind target_of(const struct capture_options *options)
{
	if (options->cgroup)
		return TARGET_CGROUP;
	return options->all ? TARGET_ALL : TARGET_PIDS;
}

static struct settings settings_for(const struct program *program, const struct capture_options *options,
				    const struct limits *limits)
{
	static const enum unwind_way ways[] = {
		[UNWIND_AUTO] = WAY_AUTO, [UNWIND_FP] = WAY_FRAME_POINTER, [UNWIND_COPY] = WAY_COPY
	};
	struct settings settings = {
		.seed = hash_fold(hash_secret(), clock_now()),
		.min_wait = options->min_wait,
		.copy_burst = limits->burst,
		.command_pid = options->command_pid,
		.ring_size = (uint32_t)limits->ring,
		.known_mask = (uint32_t)limits->known - 1,
		.held_limit = (uint32_t)program->held_limit,
		.runtimes = program->walkers,
		.target = target_of(options),
		.way = program->why_basic ? WAY_COPY : ways[options->unwind],
		.nested = is_in_nested_namespace(),
		.follow_forks = options->children || options->command_pid,
		.filter_threads = options->tids.len > 0,
		.idle = options->idle,
		.user_only = options->user_only,
		.kernel_only = options->kernel_only,
		.timeline = options->timeline,
		.lines = options->symbols.lines,
		.titles = options->titles,
		.wakers = options->wakers,
		.first_wait_walk = 1,
		.first_probe_walk = 1 + program->has_waits,
	};

	settings.walks_per_cpu = settings.first_probe_walk + (program->probe_count ? PROBE_WALKS : 0);
	settings.sweep_walk = settings.walks_per_cpu * program->cpus;
	return settings;
}

static void size_maps(const struct program *program, const struct capture_options *options, const struct limits *limits)
{
	struct flametap_bpf *bpf = program->skeleton;
	const struct {
		struct bpf_map *map;
		uint64_t entries;
	} sizes[] = {
		{ bpf->maps.ring, limits->ring },
		{ bpf->maps.counts_even, limits->counts },
		{ bpf->maps.counts_odd, limits->counts },
		{ bpf->maps.totals, program->cpus },
		{ bpf->maps.walks, bpf->rodata->settings.sweep_walk + program->has_waits },
		{ bpf->maps.known, limits->known },
		{ bpf->maps.target_threads, options->tids.len },
		{ bpf->maps.generations, limits->generations },
		{ bpf->maps.spaces, limits->spaces },
		{ bpf->maps.waits, limits->waits },
		{ bpf->maps.probes, program->probe_count * 2 },
		{ bpf->maps.outer_allocations,
		  options->allocs && !options->leaks ? 1024ULL * program->cpus + 8192 : 1 },
		{ bpf->maps.allocator_calls, options->leaks ? limits->generations * 4 : 1 },
		{ bpf->maps.held_blocks, program->held_limit },
	};

	for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
		bpf_map__set_max_entries(sizes[i].map, sizes[i].entries ? (uint32_t)sizes[i].entries : 1);
	/* Before Linux 6.1, a sampler may use only maps that are allocated in advance. */
	if (program->why_basic) {
		bpf_map__set_map_flags(bpf->maps.runtimes, 0);
		bpf_map__set_max_entries(bpf->maps.runtimes, BASIC_RUNTIME_PROCESSES);
	}
}

/* Each takes a descriptor, of which there may be few. */
static void leave_out_maps(const struct program *program, const struct flametap_bpf *bpf)
{
	struct bpf_map *const of_waits[] = { bpf->maps.waits, bpf->maps.switch_successor, bpf->maps.waking_successor };
	struct bpf_map *const of_probes[] = { bpf->maps.probes,
					      bpf->maps.probe_successor,
					      bpf->maps.allocator_successor,
					      bpf->maps.outer_allocations,
					      bpf->maps.allocator_calls,
					      bpf->maps.held_blocks };

	for (size_t i = 0; i < ARRAY_LEN(of_waits); i++)
		bpf_map__set_autocreate(of_waits[i], program->has_waits);
	for (size_t i = 0; i < ARRAY_LEN(of_probes); i++)
		bpf_map__set_autocreate(of_probes[i], program->probe_count);
}

static struct bpf_program *event_program(const struct program *program, const struct flametap_bpf *bpf)
{
	if (program->why_basic)
		return program->has_tracepoint ? bpf->progs.on_tracepoint_basic : bpf->progs.on_event_basic;
	if (!(bpf->rodata->settings.runtimes & ~usual_walkers()))
		return program->has_tracepoint ? bpf->progs.on_tracepoint_lean : bpf->progs.on_event_lean;
	return program->has_tracepoint ? bpf->progs.on_tracepoint : bpf->progs.on_event;
}

static void choose_programs(const struct program *program, const struct capture_options *options)
{
	struct flametap_bpf *bpf = program->skeleton;
	struct bpf_program *each;

	bpf_object__for_each_program (each, bpf->obj)
		bpf_program__set_autoload(each, each == bpf->progs.on_exit);
	bpf_program__set_autoload(bpf->progs.find_namespace, bpf->rodata->settings.nested);
	bpf_program__set_autoload(bpf->progs.find_registers, program->why_basic);
	bpf_program__set_autoload(event_program(program, bpf), options->mode != MODE_OFF_CPU);
	bpf_program__set_autoload(bpf->progs.on_mmap, program->sees_mappings);
	bpf_program__set_autoload(bpf->progs.on_fork, target_of(options) == TARGET_PIDS && !options_choose(options));
	bpf_program__set_autoload(bpf->progs.choose_at_fork, options_choose(options));
	bpf_program__set_autoload(bpf->progs.choose_at_rename, options->names.len > 0);
	bpf_program__set_autoload(bpf->progs.choose_at_move, options->units.len || options->containers.len);
	bpf_program__set_autoload(bpf->progs.on_exec, options->command_pid != 0);
	bpf_program__set_autoload(bpf->progs.on_switch, program->has_waits);
	bpf_program__set_autoload(bpf->progs.on_wakeup, program->has_waits);
	bpf_program__set_autoload(bpf->progs.on_waking, options->wakers);
	bpf_program__set_autoload(bpf->progs.on_first_wakeup, program->has_waits);
	bpf_program__set_autoload(bpf->progs.find_sleepers, program->has_waits && !options->command_pid);
	bpf_program__set_autoload(bpf->progs.sweep_waits, program->has_waits);
	bpf_program__set_autoload(bpf->progs.on_probe,
				  options->count_calls.len || (options->allocs && !options->leaks));
	bpf_program__set_autoload(bpf->progs.on_allocator, options->leaks);
	bpf_program__set_autoload(bpf->progs.on_holders_exit, options->leaks);
	bpf_program__set_autoload(bpf->progs.on_holders_exec, options->leaks);
}

static size_t size_of(const struct bpf_map *map)
{
	return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

static void *share(const struct bpf_map *map)
{
	void *memory = mmap(NULL, size_of(map), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static struct error *expose(struct program *program)
{
	struct flametap_bpf *bpf = program->skeleton;

	program->control = &bpf->bss->control;
	program->totals = share(bpf->maps.totals);
	program->target_pids = share(bpf->maps.target_pids);
	program->probes = program->probe_count ? share(bpf->maps.probes) : NULL;
	if (!program->totals || !program->target_pids || (program->probe_count && !program->probes))
		return error_errno(errno, "cannot map the sampler's counters");
	program->on_event = bpf_program__fd(event_program(program, bpf));
	program->on_probe = bpf_program__fd(bpf->progs.on_probe);
	program->on_allocator = program->held_limit ? bpf_program__fd(bpf->progs.on_allocator) : program->on_probe;
	program->held_blocks = bpf_map__fd(bpf->maps.held_blocks);
	program->ring = bpf_map__fd(bpf->maps.ring);
	program->counts[0] = bpf_map__fd(bpf->maps.counts_even);
	program->counts[1] = bpf_map__fd(bpf->maps.counts_odd);
	program->target_threads = bpf_map__fd(bpf->maps.target_threads);
	program->generations = bpf_map__fd(bpf->maps.generations);
	program->spaces = bpf_map__fd(bpf->maps.spaces);
	program->chunks = bpf_map__fd(bpf->maps.chunks);
	program->runtimes = bpf_map__fd(bpf->maps.runtimes);
	program->lessons = bpf_map__fd(bpf->maps.lessons);
	return NULL;
}

static struct error *attach(const struct program *program)
{
	struct flametap_bpf *bpf = program->skeleton;
	LIBBPF_OPTS(bpf_test_run_opts, run);

	if (bpf->rodata->settings.nested &&
	    bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.find_namespace), &run) != 0)
		return error_errno(errno, "cannot find flametap's own PID namespace");
	if (program->why_basic && (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.find_registers), &run) != 0 ||
				   !program->control->registers_offset))
		return error_new("cannot find where this kernel keeps a task's registers: use Linux 6.1 or later");
	if (flametap_bpf__attach(bpf) != 0)
		return error_errno(errno, "cannot attach to the kernel's tracepoints");
	return NULL;
}

/* `types` is read when the programs are loaded. */
static struct flametap_bpf *open_skeleton(int types)
{
	AUTO_FREE char *path = types < 0 ? NULL : mem_printf("/proc/self/fd/%d", types);
	LIBBPF_OPTS(bpf_object_open_opts, opening, .btf_custom_path = path,
		    .kernel_log_level = getenv("FLAMETAP_DEBUG") ? LOG_STATISTICS : 0);

	return flametap_bpf__open_opts(&opening);
}

/* Where no excerpt can be had, as under a limit on the size of files, libbpf reads all the kernel's types. */
static struct flametap_bpf *open_with_types(struct program *program)
{
	program->types = memfd_create("types", MFD_CLOEXEC);
	struct flametap_bpf *bpf = open_skeleton(program->types);
	struct error *error = bpf ? kernel_types_excerpt(bpf_object__btf(bpf->obj), program->types) : NULL;

	if (!error)
		return bpf;
	error_destroy(error);
	flametap_bpf__destroy(bpf);
	close(program->types);
	return open_skeleton(program->types = -1);
}

/* Returns 0, or an errno value. */
static int load(struct program *program, const struct capture_options *options, const struct limits *limits,
		const struct program_aim *aim)
{
	AUTO_FREE char *for_mappings = kernel_features_missing(NEED_MAPPINGS);

	program->sees_mappings = !program->why_basic && !for_mappings;
	program->skeleton = open_with_types(program);
	if (!program->skeleton)
		return errno;
	program->skeleton->rodata->settings = settings_for(program, options, limits);
	program->skeleton->rodata->settings.cgroup_id = aim->cgroup_id;
	program->skeleton->rodata->settings.period = aim->period;
	if (aim->choice)
		program->skeleton->rodata->choice = *aim->choice;
	program->probes_in_batches = program->probe_count && uprobe_has_batches();
	if (program->probes_in_batches) {
		enum bpf_attach_type batches = (enum bpf_attach_type)UPROBE_BATCH_ATTACH_TYPE;

		bpf_program__set_expected_attach_type(program->skeleton->progs.on_probe, batches);
		bpf_program__set_expected_attach_type(program->skeleton->progs.on_allocator, batches);
	}
	size_maps(program, options, limits);
	leave_out_maps(program, program->skeleton);
	choose_programs(program, options);
	return -flametap_bpf__load(program->skeleton);
}

struct error *program_init(struct program *program, const struct capture_options *options, const struct limits *limits,
			   unsigned cpus, const struct program_aim *aim)
{
	AUTO_FREE char *missing =
		limits->basic ? mem_string("what a test denies it") : kernel_features_missing(NEED_FULL);

	*program = (struct program){
		.cpus = cpus,
		.has_waits = options->mode != MODE_CPU,
		.has_tracepoint = event_is_tracepoint(options->event),
		.probe_count = options_have_probes(options) ? MAX_PROBES : 0,
		.held_limit = options->leaks ? limits->held : 0,
		.allowed_walkers = options->kernel_only ? 0 : (uint32_t)limits->runtimes,
		.why_basic = missing ? mem_printf("this kernel lacks %s", missing) : NULL,
	};
	uint32_t foretold = (hosts_foretell(options) | (uint32_t)limits->walkers) & program->allowed_walkers;
	if (program->why_basic && !ARCH_HAS_BASIC_TIER)
		return error_new("%s: on this processor, flametap needs Linux 6.1 or later", program->why_basic);
	if (program->why_basic && (program->has_waits || program->probe_count))
		return error_new("%s Linux 6.1 or later: 'flametap doctor' says what this kernel lacks",
				 program->has_waits ? "waits and dump need" : "probes on functions need");
	/* An old verifier that refuses a walker must not refuse the sampler with it. */
	program->walkers = program->why_basic ? 0 : foretold;
	libbpf_set_print(getenv("FLAMETAP_DEBUG") ? print_libbpf : NULL);
	int code = load(program, options, limits, aim);
	if (code)
		return requirements_explain(code);
	TRY(expose(program));
	TRY(attach(program));
	program_add_walkers(program, foretold);
	return NULL;
}

/* Only the programs that take stacks are loaded again. */
static bool load_successor(const struct program *program, struct flametap_bpf *next)
{
	const struct flametap_bpf *first = program->skeleton;
	struct bpf_program *each;
	struct bpf_map *map;

	next->rodata->settings = first->rodata->settings;
	next->rodata->settings.runtimes = program->walkers;
	next->rodata->settings.is_successor = true;
	leave_out_maps(program, next);
	bpf_object__for_each_map (map, next->obj) {
		if (bpf_map__autocreate(map) && !(bpf_map__map_flags(map) & BPF_F_RDONLY_PROG) &&
		    bpf_map__reuse_fd(map, bpf_object__find_map_fd_by_name(first->obj, bpf_map__name(map))) != 0)
			return false;
	}
	bpf_object__for_each_program (each, next->obj) {
		const struct bpf_program *same = bpf_object__find_program_by_name(first->obj, bpf_program__name(each));
		bool samples = each == event_program(program, next) && program->on_event >= 0;
		bool takes_stacks = each == next->progs.on_switch || each == next->progs.on_waking ||
				    each == next->progs.on_probe || each == next->progs.on_allocator ||
				    (each == next->progs.find_sleepers && !program->control->start_time);

		bpf_program__set_autoload(each, samples || (takes_stacks && bpf_program__autoload(same)));
		bpf_program__set_expected_attach_type(each, bpf_program__expected_attach_type(same));
	}
	return flametap_bpf__load(next) == 0;
}

static bool hand_over(const struct bpf_map *slot, const struct bpf_program *successor)
{
	int fd = bpf_program__fd(successor);

	return fd < 0 || bpf_map_update_elem(bpf_map__fd(slot), &(uint32_t){ 0 }, &fd, BPF_ANY) == 0;
}

void program_add_walkers(struct program *program, uint32_t walkers)
{
	struct flametap_bpf *first = program->skeleton;

	if (!(walkers & program->allowed_walkers & ~program->walkers))
		return;
	program->walkers |= walkers & program->allowed_walkers;
	struct flametap_bpf *next = open_skeleton(program->types);
	if (!next || !load_successor(program, next) ||
	    !hand_over(first->maps.event_successor, event_program(program, next)) ||
	    !hand_over(first->maps.switch_successor, next->progs.on_switch) ||
	    !hand_over(first->maps.waking_successor, next->progs.on_waking) ||
	    !hand_over(first->maps.allocator_successor, next->progs.on_allocator) ||
	    !hand_over(first->maps.probe_successor, next->progs.on_probe)) {
		error_report(error_errno(errno, "cannot load a runtime's walker, so its functions may be missing"));
	} else if (bpf_program__fd(next->progs.find_sleepers) >= 0) {
		bpf_link__destroy(first->links.find_sleepers);
		first->links.find_sleepers = bpf_program__attach(next->progs.find_sleepers);
	}
	flametap_bpf__destroy(next);
}

void program_deinit(struct program *program)
{
	struct flametap_bpf *bpf = program->skeleton;

	if (program->totals)
		munmap(program->totals, size_of(bpf->maps.totals));
	if (program->target_pids)
		munmap((void *)program->target_pids, size_of(bpf->maps.target_pids));
	if (program->probes)
		munmap(program->probes, size_of(bpf->maps.probes));
	flametap_bpf__destroy(bpf);
	if (program->types > 0)
		close(program->types);
	free(program->why_basic);
	*program = (struct program){ 0 };
}

void program_set_known(const struct program *program, uint64_t id, bool is_known)
{
	uint32_t slot = id & program->skeleton->rodata->settings.known_mask;

	bpf_map_update_elem(bpf_map__fd(program->skeleton->maps.known), &slot, &(uint64_t){ is_known ? id : 0 },
			    BPF_ANY);
}

uint64_t program_memory(const struct program *program)
{
	struct bpf_map *map;
	uint64_t total = 0;
	char text[512];

	bpf_object__for_each_map (map, program->skeleton->obj) {
		/* Before Linux 6.4, a map that grows on demand reports its largest size. Ours stays small. */
		if (bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF ||
		    bpf_map__map_flags(map) & (BPF_F_MMAPABLE | BPF_F_NO_PREALLOC) ||
		    !procfs_read(text, sizeof(text), "/proc/self/fdinfo/%d", bpf_map__fd(map)))
			continue;
		const char *field = strstr(text, "memlock:");
		total += field ? strtoull(field + strlen("memlock:"), NULL, 10) : 0;
	}
	return total;
}

uint64_t program_skipped_events(const struct program *program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	bpf_obj_get_info_by_fd(program->on_event, &info, &size);
	return info.recursion_misses;
}

int program_find_sleepers(const struct program *program)
{
	return bpf_iter_create(bpf_link__fd(program->skeleton->links.find_sleepers));
}

void program_sweep_waits(const struct program *program, uint64_t time, bool ends_waits)
{
	char nothing;

	program->control->sweep_time = time;
	program->control->sweep_ends_waits = ends_waits;
	AUTO_CLOSE int iterator = bpf_iter_create(bpf_link__fd(program->skeleton->links.sweep_waits));
	/* The kernel pauses a silent iterator after a million tasks. */
	while (read(iterator, &nothing, 1) < 0 && (errno == EAGAIN || errno == EINTR))
		;
}
