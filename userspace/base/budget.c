#include "base/budget.h"

#include "base/clock.h"
#include "base/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#define MEASURE_INTERVAL (10 * NS_PER_MS)
#define SIZE_TO_MEASURE_FOR (1 << 20)
#define UNLIMITED ((uint64_t)1 << 56)
enum { TIGHT_PERCENT = 70, SPENT_PERCENT = 85 };

static struct {
	uint64_t limit, address_limit;
	_Atomic uint64_t measured_at, used; /* `used` is what the scarcer of the two leaves free, taken from `limit` */
	atomic_bool has_refused;
} budget;

static const struct cgroup_version {
	const char *line, *mount, *limit, *usage;
} cgroup_versions[] = {
	{ "0::", "/sys/fs/cgroup", "memory.max", "anon " },
	{ ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss " },
};

static void read_text(const char *folder, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	AUTO_CLOSE int fd =
		snprintf(path, sizeof(path), "%s/%s", folder, name) > 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	ssize_t got = fd < 0 ? 0 : read(fd, text, size - 1);

	text[MAX(got, 0)] = '\0';
}

/* The number after `label`, or 0. */
static uint64_t read_number(const char *folder, const char *name, const char *label)
{
	char text[4096];

	read_text(folder, name, text, sizeof(text));
	const char *at = strstr(text, label);
	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static uint64_t free_in_cgroups(const struct cgroup_version *version)
{
	uint64_t least = UNLIMITED;
	char text[4096];

	read_text("/proc/self", "cgroup", text, sizeof(text));
	const char *own = strstr(text, version->line);
	if (!own)
		return least;
	own += strlen(version->line);
	AUTO_FREE char *folder = mem_printf("%s%.*s/", version->mount, (int)strcspn(own, "\n"), own);
	for (char *slash; (slash = strrchr(folder + strlen(version->mount), '/'));) {
		*slash = '\0';
		uint64_t limit = read_number(folder, version->limit, "");
		uint64_t used = limit && limit < UNLIMITED ? read_number(folder, "memory.stat", version->usage) : 0;

		if (limit)
			least = MIN(least, limit - MIN(used, limit));
	}
	return least;
}

static uint64_t default_limit(void)
{
	uint64_t available = read_number("/proc", "meminfo", "MemAvailable:") << 10 ?: UNLIMITED;

	for (size_t i = 0; i < ARRAY_LEN(cgroup_versions); i++) {
		uint64_t in_cgroups = free_in_cgroups(&cgroup_versions[i]);

		available = MIN(available, in_cgroups);
	}
	return MAX(available / 2, 2 * BUDGET_LEAST);
}

void budget_set(uint64_t bytes)
{
	struct rlimit addresses;
	struct rlimit data;

	budget.limit = bytes ?: default_limit();
	getrlimit(RLIMIT_AS, &addresses);
	getrlimit(RLIMIT_DATA, &data);
	budget.address_limit = MIN(addresses.rlim_cur, data.rlim_cur);
	if (budget.address_limit == RLIM_INFINITY)
		return;
	/* An arena for each thread would take 64 MiB of addresses. */
	mallopt(M_ARENA_MAX, 1);
	budget.limit = MIN(budget.limit, budget.address_limit / 2);
}

uint64_t budget_limit(void)
{
	return budget.limit ?: UNLIMITED;
}

static void measure(void)
{
	char text[128];
	char *rest;

	budget.measured_at = clock_read(CLOCK_MONOTONIC_COARSE);
	read_text("/proc/self", "statm", text, sizeof(text));
	uint64_t addresses = strtoull(text, &rest, 10) * (uint64_t)getpagesize();
	uint64_t resident = strtoull(rest, NULL, 10) * (uint64_t)getpagesize();
	uint64_t free_addresses = budget.address_limit - MIN(addresses, budget.address_limit);
	budget.used = MAX(resident, budget.limit - MIN(free_addresses, budget.limit));
}

static uint64_t used(void)
{
	if (budget.limit && clock_read(CLOCK_MONOTONIC_COARSE) - budget.measured_at >= MEASURE_INTERVAL)
		measure();
	return mem_was_short() ? budget.limit : budget.used;
}

enum budget_level budget_level(void)
{
	uint64_t percent = 100 * used() / budget_limit();

	return (percent >= TIGHT_PERCENT) + (percent >= SPENT_PERCENT) + (percent >= 100);
}

size_t budget_room(void)
{
	uint64_t spent = budget_limit() / 100 * SPENT_PERCENT;
	uint64_t now = used();

	return spent - MIN(now, spent);
}

bool budget_allows(size_t bytes)
{
	if (budget.limit && bytes >= SIZE_TO_MEASURE_FOR)
		measure();
	if (bytes >= budget_room()) {
		budget_refuse();
		return false;
	}
	if (budget.limit && bytes)
		budget.used += bytes;
	return true;
}

void budget_refuse(void)
{
	budget.has_refused = true;
}

bool budget_take_refusal(void)
{
	return atomic_exchange(&budget.has_refused, false);
}

void budget_settle(void)
{
	malloc_trim(0);
	measure();
}
