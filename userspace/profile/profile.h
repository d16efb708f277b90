/* The model that every recording, file and view shares.
 *
 * A profile owns all that it refers to. Strings, frames, stacks and threads are interned, so equal things have equal
 * numbers, and the numbers mean nothing in another profile. Names are bytes: each writer encodes them.
 * A sample is one (thread, stack) pair with one value for each metric. */
#pragma once

#include "base/interner.h"
#include "base/memory.h"

/* Number 0 is "", which stands for "unknown". */
typedef uint32_t string_id;

enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_JIT, /* compiled by a runtime, in any tier */
	FRAME_INTERPRETED,
	FRAME_MARKER, /* no code: a loss, a broken stack, a wait, a process */
	FRAME_KIND_COUNT,
};

/* Root frames. */
#define MARKER_INCOMPLETE "[incomplete]"
#define MARKER_TRUNCATED "[truncated]"
#define MARKER_LOST_PREFIX "[lost: " /* then the cause and "]" */
#define MARKER_OUTSIDE "[outside this namespace]"
/* Leaf frames, on every stack whose time was spent off the CPU. */
#define MARKER_WAIT_PREFIX "[waiting: "
#define MARKER_BLOCKED MARKER_WAIT_PREFIX "blocked]"
#define MARKER_UNINTERRUPTIBLE MARKER_WAIT_PREFIX "uninterruptible]"
#define MARKER_RUNNABLE MARKER_WAIT_PREFIX "runnable]"
/* Then a name and "]". The frames between it and the leaf are those of whoever ended the wait. */
#define MARKER_WAKER_PREFIX "[woken by "
/* Among a runtime's frames, while the thread waits for the lock on its interpreter. */
#define MARKER_LOCK_PREFIX "[waiting for "
/* A leaf frame for the time that a uprobe or the timing of waits took, which is not its function's own. */
#define MARKER_PROBE_OVERHEAD "[probe overhead]"

/* Where a process had part of a module: the addresses from `start` up to `limit` held its file from `offset` on. */
struct profile_mapping {
	uint64_t start, limit, offset;
};

/* The numbers of the mappings that every profile has. The others come from other programs' files. */
enum {
	MAPPING_NONE, /* the frame has no address */
	/* The address does not depend on the process. In a file it is the one that the symbols use, which a separate
	 * debug file has too, while it lacks the file's offsets. In the kernel, whose addresses are secret, it counts
	 * from the start of the code (_stext). */
	MAPPING_OWN,
};

/* Frames with the same name, module, file and start are one function, whatever their line, tier, inlining or
 * address. A location is a frame that has an address, with the inlined frames after it, which have none. */
struct frame {
	string_id name;
	string_id module; /* the path of the binary, or a label such as "[kernel]" */
	string_id build_id; /* of the module, in hexadecimal */
	string_id file;
	uint32_t start_line; /* where the function is declared, or 0 */
	uint32_t line; /* the executing line, or 0 when the frame stands for the whole function */
	uint32_t kind : 3; /* enum frame_kind */
	uint32_t inlined : 1; /* 1 if the compiler put it into the frame before it, nearer the root */
	uint32_t start_column : 28; /* or 0. Minified code has many functions of one name on one line. */
	uint32_t mapping;
	uint64_t address; /* the sampled instruction, or in a caller the last byte of the call */
};

/* Any field may be 0. A thread that was renamed or called exec is several threads here. */
struct thread {
	uint32_t pid, tid;
	string_id process, name;
	string_id label; /* a foreign profile's own title for it, which then is its whole title */
	string_id cgroup, container, unit;
	string_id pod_namespace, pod, pod_container; /* Kubernetes's names */
};

struct sample {
	uint32_t thread, stack;
};

/* Values are stored in these units: readers convert. */
enum unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES, UNIT_OTHER };

struct metric {
	string_id name;
	enum unit unit;
	string_id other_unit; /* the name of the unit, for UNIT_OTHER */
};

/* The metrics that flametap knows. An event (-e) or a foreign file may bring others, such as "page-faults". */
#define METRIC_SAMPLES "samples" /* count; each part of a wait is one sample */
#define METRIC_TIME "time" /* nanoseconds, on and off the CPU */
#define METRIC_CALLS "calls" /* exact count of entries into the leaf function */
#define METRIC_BYTES "bytes" /* allocated */
#define METRIC_ALLOCATIONS "allocations" /* count; an estimate, so not always whole */
#define METRIC_BYTES_SQUARED "bytes-squared" /* sum of squared sizes, for the standard deviation */
#define METRIC_HELD "held" /* bytes that were allocated in the recording and not freed in it */
#define METRIC_TASKS "tasks" /* count, in a dump of parked goroutines and their like */
#define METRIC_WAITS "waits" /* count; being runnable after a wake-up is no new one */
#define METRIC_WAIT_SQUARED "wait-squared" /* sum of squared nanoseconds */
#define METRIC_WAIT_MAX "wait-max" /* nanoseconds; combined by maximum, the only metric that is not summed */

/* One moment of a --timeline recording. A sample's ticks account for its "samples" and "time" values. */
struct tick {
	uint64_t at; /* nanoseconds from info.start_time to its beginning */
	double weight; /* its part of the sample's default metric */
	uint32_t sample;
};

/* Bucket 0 counts values of 0 and less; bucket i counts values from 2^(i-1) to 2^i - 1. */
#define DISTRIBUTION_BUCKETS 64

/* The values of one integer argument, over all calls of a function. */
struct distribution {
	uint32_t frame;
	uint32_t argument; /* counts from 1 */
	double count, sum, sum_of_squares;
	double buckets[DISTRIBUTION_BUCKETS];
};

/* A number of samples with a cause and, where one is to blame, a module. */
struct tally {
	string_id cause, module;
	double count;
};
struct tally_vec VEC(struct tally);

/* The options that shaped the native frames. */
enum naming { NAMING_LINES = 1, NAMING_NO_INLINE = 2, NAMING_SIGNATURES = 4, NAMING_NO_DEMANGLE = 8 };

/* What is known of the recording. Any field may be 0. */
struct profile_info {
	string_id target; /* "xz", "PID 812 (nginx)", "all processes" */
	string_id mode; /* "cpu", "off-cpu" or "wall" */
	string_id event; /* "cpu-clock", "page-faults" */
	string_id host, kernel;
	string_id default_metric;
	uint64_t start_time; /* nanoseconds since 1970 */
	uint64_t duration; /* nanoseconds */
	double period; /* nanoseconds between samples, or events for an event other than cpu-clock */
	double frequency; /* Hz */
	double taken; /* samples: those reported plus those in `lost` */
	struct tally_vec lost; /* each also has a sample, under MARKER_LOST_PREFIX */
	double user_stacks; /* samples that have a user stack */
	double copied; /* those of them that were finished from a copy of the stack */
	struct tally_vec incomplete; /* those of them that did not reach their entry point */
	uint32_t naming; /* enum naming, so that frames that are named later match the others */
	struct u32_vec lower_bounds; /* names of metrics whose values may be too low */
	struct u32_vec notes; /* sentences that a reader of the figures should see */
};

struct profile {
	struct interner strings;
	struct interner stacks; /* arrays of frame numbers, root first */
	struct table mappings, frames, threads, samples;
	struct VEC(struct metric) metrics;
	struct VEC(double) values; /* metrics.len values for each sample */
	struct VEC(struct tick) timeline; /* empty, or in time order within each thread */
	struct VEC(struct distribution) distributions;
	struct profile_info info;
};

struct stack {
	const uint32_t *frames; /* root first; valid as long as the profile */
	size_t depth;
};

NEVER_NULL struct profile *profile_create(void);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile)

/* Each of these returns the number of the thing, which it adds if it is new. Thread and frame numbers count from 0. */
string_id profile_add_string(struct profile *profile, const char *text);
uint32_t profile_add_mapping(struct profile *profile, const struct profile_mapping *mapping);
uint32_t profile_add_frame(struct profile *profile, const struct frame *frame);
uint32_t profile_add_marker(struct profile *profile, const char *name);
uint32_t profile_add_stack(struct profile *profile, const uint32_t *frames, size_t depth);
uint32_t profile_add_thread(struct profile *profile, const struct thread *thread);
uint32_t profile_add_sample(struct profile *profile, uint32_t thread, uint32_t stack);
/* A metric that exists keeps its unit. A new one is 0 in the samples that exist. */
int profile_add_metric(struct profile *profile, const char *name, enum unit unit);

/* Adds to a sample's value, or raises it for METRIC_WAIT_MAX. */
void profile_add_value(struct profile *profile, uint32_t sample, int metric, double value);
void profile_add_tally(struct tally_vec *tallies, string_id cause, string_id module, double count);
/* Adds to info.notes or info.lower_bounds, unless it is there. */
void profile_add_once(struct profile *profile, struct u32_vec *list, const char *text);
/* Zeroed if it is new. The pointer is valid until the next call. */
struct distribution *profile_add_distribution(struct profile *profile, uint32_t frame, uint32_t argument);

/* The metric's number, or -1. */
int profile_find_metric(const struct profile *profile, const char *name);
/* info.default_metric, else "time", else the first; -1 only if there is none. */
int profile_default_metric(const struct profile *profile);
double profile_total(const struct profile *profile, int metric);
double profile_tally_total(const struct tally_vec *tallies);
/* `Process 812 (nginx) Thread 815 "worker"`, without the parts that are unknown. The caller frees it. */
char *profile_thread_title(const struct profile *profile, uint32_t thread);
/* "native", "kernel", "jit", "interpreted" or "marker". */
const char *frame_kind_name(enum frame_kind kind);

static inline const char *profile_string(const struct profile *profile, string_id id)
{
	return interner_string(&profile->strings, id);
}

/* These pointers are valid until the next thing of their kind is added. */
static inline const struct profile_mapping *profile_mapping(const struct profile *profile, uint32_t mapping)
{
	return table_key(&profile->mappings, mapping);
}

static inline const struct frame *profile_frame(const struct profile *profile, uint32_t frame)
{
	return table_key(&profile->frames, frame);
}

static inline const struct thread *profile_thread(const struct profile *profile, uint32_t thread)
{
	return table_key(&profile->threads, thread);
}

static inline const struct sample *profile_sample(const struct profile *profile, uint32_t sample)
{
	return table_key(&profile->samples, sample);
}

static inline struct stack profile_stack(const struct profile *profile, uint32_t stack)
{
	struct interned run = interner_get(&profile->stacks, stack);

	return (struct stack){ run.bytes, run.size / sizeof(uint32_t) };
}

/* 0 for metric -1, so that the result of profile_find_metric() needs no check. */
static inline double profile_value(const struct profile *profile, uint32_t sample, int metric)
{
	return metric < 0 ? 0 : profile->values.items[sample * profile->metrics.len + (size_t)metric];
}
