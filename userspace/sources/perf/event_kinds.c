#include "sources/perf/event_kinds.h"

#include "base/clock.h"
#include "process/procfs.h"
#include "sources/perf/tracepoint.h"

#include <errno.h>
#include <sys/syscall.h>

#define SOFTWARE_EVENTS "cpu-clock, page-faults, major-faults, context-switches and cpu-migrations"
/* The kernel's timer does not go below 10 µs, and would give samples more weight than we do. */
#define FASTEST_CLOCK 100000

static const struct event_kind {
	const char *name;
	uint32_t type;
	uint64_t config;
} kinds[] = {
	{ EVENT_CPU_CLOCK, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
};

static const struct event_kind *find_kind(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		if (strcmp(kinds[i].name, name ? name : EVENT_CPU_CLOCK) == 0)
			return &kinds[i];
	}
	return NULL;
}

bool event_is_kernel_count(const char *name)
{
	const struct event_kind *kind = find_kind(name);

	return event_is_tracepoint(name) || (kind && kind != kinds && kind->type == PERF_TYPE_SOFTWARE);
}

static struct error *check_rate(uint64_t frequency)
{
	char text[32];
	uint64_t most = FASTEST_CLOCK;

	if (procfs_read(text, sizeof(text), "/proc/sys/kernel/perf_event_max_sample_rate"))
		most = strtoull(text, NULL, 10);
	if (frequency > most)
		return error_new("cannot sample at %lu Hz: the kernel's limit is %lu; lower -F, or raise the sysctl "
				 "kernel.perf_event_max_sample_rate",
				 frequency, most);
	if (frequency > FASTEST_CLOCK)
		return error_new("cannot sample at %lu Hz: the kernel's timer stops at %d; lower -F", frequency,
				 FASTEST_CLOCK);
	return NULL;
}

struct error *event_describe(const struct capture_options *options, struct perf_event_attr *attr)
{
	const struct event_kind *kind = find_kind(options->event);

	if (event_is_tracepoint(options->event)) {
		*attr = (struct perf_event_attr){ .size = sizeof(*attr), .sample_period = options->period };
		return tracepoint_describe(options->event, attr);
	}
	if (!kind)
		return error_new("unknown event '%s': there are " SOFTWARE_EVENTS
				 ", tracepoints as CATEGORY:NAME, and with a PMU cycles, instructions, cache-misses "
				 "and branch-misses",
				 options->event);
	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = kind->type,
		.config = kind->config,
		.sample_period = options->period,
		.exclude_idle = kind == kinds && !options->all,
	};
	if (kind == kinds) {
		if (!options->period)
			attr->sample_period = (NS_PER_S + options->frequency / 2) / options->frequency;
		return check_rate(options->period ? NS_PER_S / options->period : options->frequency);
	}
	if (options->period)
		return NULL;
	attr->freq = 1;
	attr->sample_freq = options->frequency;
	return check_rate(options->frequency);
}

struct error *event_explain(const char *name, const struct perf_event_attr *attr, int code)
{
	if (attr->type == PERF_TYPE_HARDWARE && (code == ENOENT || code == EOPNOTSUPP || code == ENODEV))
		return error_new("cannot sample %s: this machine has no PMU (hardware counters) for it, like most "
				 "virtual machines; available here are " SOFTWARE_EVENTS,
				 name);
	if (code == EMFILE)
		return error_new("cannot sample %s: it takes two descriptors for each CPU; raise the limit (ulimit -n)",
				 name);
	return error_errno(code, "cannot open the perf event %s (see 'flametap doctor')", name);
}

int event_open(struct perf_event_attr *attr, int pid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}
