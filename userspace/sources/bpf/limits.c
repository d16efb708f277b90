#include "sources/bpf/limits.h"

#include "process/procfs.h"
#include "sources/perf/event_kinds.h"

#include <sys/resource.h>

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)

static uint64_t power_of_two_within(uint64_t wanted, uint64_t least, uint64_t most)
{
	uint64_t value = least;

	while (value < wanted && value < most)
		value *= 2;
	return value;
}

/* The fourth field of /proc/loadavg is "RUNNING/ALL". */
static uint64_t threads_on_machine(void)
{
	char text[128];
	const char *slash = procfs_read(text, sizeof(text), "/proc/loadavg") ? strchr(text, '/') : NULL;

	return slash ? strtoull(slash + 1, NULL, 10) : 0;
}

static struct error * override(struct limits *limits, const char *text)
{
	const struct {
		const char *name;
		uint64_t *value;
	} rows[] = {
		{ "ring=", &limits->ring },
		{ "sideband=", &limits->sideband },
		{ "counts=", &limits->counts },
		{ "known=", &limits->known },
		{ "generations=", &limits->generations },
		{ "spaces=", &limits->spaces },
		{ "waits=", &limits->waits },
		{ "held=", &limits->held },
		{ "tables=", &limits->tables },
		{ "pending=", &limits->pending },
		{ "walkers=", &limits->walkers },
		{ "runtimes=", &limits->runtimes },
		{ "basic=", &limits->basic },
	};

	while (*text) {
		size_t row = 0;
		char *end;

		while (row < ARRAY_LEN(rows) && strncmp(text, rows[row].name, strlen(rows[row].name)) != 0)
			row++;
		if (row == ARRAY_LEN(rows))
			return error_new("FLAMETAP_TEST_LIMITS: no limit is called '%s'", text);
		*rows[row].value = strtoull(text + strlen(rows[row].name), &end, 10);
		text = end + (*end == ',');
	}
	return NULL;
}

struct error *limits_choose(const struct capture_options *options, unsigned cpus, struct limits *limits)
{
	const char *overrides = secure_getenv("FLAMETAP_TEST_LIMITS");
	/* The distinct stacks that a window of a few seconds may hold. More only take the way through the ring. */
	uint64_t stacks = options->frequency * cpus * 2;
	/* A program that starts takes a page fault every few microseconds, before it has any table. Probes fire as
	 * often, also in a new child whose mappings BPF does not have yet. */
	uint64_t storm =
		options_have_probes(options) || (event_is_kernel_count(options->event) && options->period) ? 4 : 1;

	*limits = (struct limits){
		.ring = power_of_two_within(256 * KIB * cpus, 8 * MIB * storm, 64 * MIB),
		.sideband = cpus <= 32 ? 512 * KIB : 256 * KIB,
		.counts = power_of_two_within(stacks, options->mode == MODE_CPU ? 4096 : 16384, 131072),
		.known = power_of_two_within(stacks * 8, 32768, 1048576),
		.generations = power_of_two_within(256ULL * cpus + threads_on_machine(), 8192, 262144),
		.spaces = 65536,
		.waits = options->mode == MODE_CPU ? 1 : power_of_two_within(threads_on_machine() * 2, 32768, 1048576),
		.held = 262144,
		.tables = 128 * MIB,
		.burst = 32 * MIB * storm,
		.pending = 64 * MIB * storm,
		.runtimes = UINT32_MAX,
	};
	return overrides ? override(limits, overrides) : NULL;
}

void limits_raise_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}
