#include "sources/perf/cpus.h"

#include "base/clock.h"
#include "base/hash.h"
#include "process/procfs.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

static size_t mapping_size(const struct cpus *cpus)
{
	return cpus->ring_size + (size_t)sysconf(_SC_PAGESIZE);
}

static void close_cpu(const struct cpus *cpus, struct cpu_events *events)
{
	fd_close_at(&events->sampler);
	if (events->ring)
		munmap(events->ring, mapping_size(cpus));
	fd_close_at(&events->sideband);
	*events = (struct cpu_events){ .sampler = -1, .sideband = -1 };
}

/* Events that share a ring must share a clock, and every record ends with its time. */
static void stamp_records(struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_TIME;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

static struct error *open_sideband(const struct cpus *cpus, int cpu, struct cpu_events *events)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
		.watermark = 1,
		.wakeup_watermark = cpus->wake_for_each_record ? 1 : (uint32_t)cpus->ring_size / 4,
	};

	stamp_records(&attr);
	events->sideband = event_open(&attr, -1, cpu);
	if (events->sideband < 0)
		return errno == ENODEV ? NULL : event_explain(cpus->event_name, &attr, errno);
	void *ring = mmap(NULL, mapping_size(cpus), PROT_READ | PROT_WRITE, MAP_SHARED, events->sideband, 0);
	if (ring == MAP_FAILED)
		return error_errno(errno, "cannot map a perf ring (raise ulimit -l, or grant CAP_IPC_LOCK)");
	events->ring = ring;
	epoll_ctl(cpus->epoll, EPOLL_CTL_ADD, events->sideband, &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
	return NULL;
}

static struct error *open_sampler(const struct cpus *cpus, int cpu, struct cpu_events *events)
{
	struct perf_event_attr attr = cpus->sampler;

	stamp_records(&attr);
	attr.disabled = 1;
	/* The kernel counts these without an interrupt, so BPF can afford to see each and pick at random. */
	if (event_is_kernel_count(cpus->event_name) && !attr.freq)
		attr.sample_period = 1;
	events->sampler = event_open(&attr, -1, cpu);
	if (events->sampler < 0)
		return event_explain(cpus->event_name, &attr, errno);
	/* It writes no samples, but does report being throttled. */
	ioctl(events->sampler, PERF_EVENT_IOC_SET_OUTPUT, events->sideband);
	if (ioctl(events->sampler, PERF_EVENT_IOC_SET_BPF, cpus->program) != 0 ||
	    ioctl(events->sampler, PERF_EVENT_IOC_ENABLE, 0) != 0)
		return error_errno(errno, "cannot attach the sampler to CPU %d", cpu);
	return NULL;
}

/* An offline CPU is no error. */
static struct error *open_cpu(const struct cpus *cpus, int cpu, struct cpu_events *events)
{
	TRY(open_sideband(cpus, cpu, events));
	return events->ring && cpus->program >= 0 ? open_sampler(cpus, cpu, events) : NULL;
}

/* `list` is as the kernel prints it: "0-3,6". */
static bool is_listed(const char *list, size_t cpu)
{
	for (char *end = NULL; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
		size_t first = strtoul(list, &end, 10);
		size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
	}
	return false;
}

struct error *cpus_open(struct cpus *cpus, unsigned count)
{
	for (unsigned cpu = 0; cpu < count; cpu++) {
		vec_push(&cpus->each, { .sampler = -1, .sideband = -1 });
		TRY(open_cpu(cpus, (int)cpu, &vec_last(&cpus->each)));
	}
	return NULL;
}

/* A CPU may have gone and come back between two looks. Its event's clock then stands still. */
static bool is_alive(struct cpu_events *events)
{
	struct {
		uint64_t value, time_enabled;
	} reading;

	if (events->sideband < 0 || read(events->sideband, &reading, sizeof(reading)) != sizeof(reading) ||
	    reading.time_enabled == events->time_enabled)
		return false;
	events->time_enabled = reading.time_enabled;
	return true;
}

bool cpus_revive(struct cpus *cpus)
{
	char online[4096];
	bool revived = false;

	if (!procfs_read(online, sizeof(online), "/sys/devices/system/cpu/online"))
		return false;
	for (size_t cpu = 0; cpu < cpus->each.len; cpu++) {
		struct cpu_events *events = &cpus->each.items[cpu];

		if (!is_listed(online, cpu) || is_alive(events))
			continue;
		close_cpu(cpus, events);
		struct error *error = open_cpu(cpus, (int)cpu, events);
		if (error)
			close_cpu(cpus, events);
		error_destroy(error);
		revived |= events->ring != NULL;
	}
	return revived;
}

uint64_t cpus_keep_pace(struct cpus *cpus)
{
	uint64_t now = clock_now();

	if (cpus->program < 0 || !event_is_clock(cpus->event_name))
		return UINT64_MAX;
	if (now < cpus->next_change)
		return cpus->next_change;
	uint64_t random = hash_bytes(hash_secret(), &now, sizeof(now));
	uint64_t stretch = pace_stretch(cpus->sampler.sample_period, random);
	vec_each (events, &cpus->each) {
		if (events->sampler < 0)
			continue;
		uint64_t period =
			pace_restart(&events->pace, cpus->sampler.sample_period, stretch, clock_now(), random);
		ioctl(events->sampler, PERF_EVENT_IOC_PERIOD, &period);
	}
	return cpus->next_change = now + stretch;
}

void cpus_stop_sampling(struct cpus *cpus)
{
	cpus->program = -1;
	vec_each (events, &cpus->each) {
		if (events->sampler >= 0)
			ioctl(events->sampler, PERF_EVENT_IOC_DISABLE, 0);
	}
}

void cpus_close(struct cpus *cpus)
{
	vec_each (events, &cpus->each)
		close_cpu(cpus, events);
	vec_free(&cpus->each);
}
