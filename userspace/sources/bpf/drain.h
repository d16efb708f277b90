/* The thread that keeps the kernel's rings empty, and hands over what it has read one window at a time.
 *
 * It must never wait for anything slow: tables are built on another thread, and names are found by the collector. */
#pragma once

#include "sources/bpf/probes/probes.h"
#include "sources/bpf/ring.h"
#include "sources/bpf/targets.h"
#include "sources/perf/sideband.h"

struct drain;

/* Opens the perf events. `sampler` is NULL for none, and `probes` too. All must outlive the drain, and from
 * drain_start() on `targets` is the drain's to change. After an error too, the caller calls drain_destroy(). */
MUST_USE struct error *drain_create(struct program *program, struct targets *targets, const struct limits *limits,
				    const struct perf_event_attr *sampler, struct probes *probes, struct drain **drain);

/* These four are for the time before drain_start(). */
/* Follows a process from its next exec on. */
void drain_follow_process(struct drain *drain, uint32_t pid);
/* A reference to the file that processes will have when they map `path`, or NULL. */
struct file *drain_open_path(struct drain *drain, const char *path);
/* Learns a live process's mappings and opens its files. NULL if it has none. */
struct image *drain_learn_process(struct drain *drain, uint32_t pid);
/* Builds the file's table and looks for runtimes in it now, rather than when a sample needs them. */
void drain_learn_file(struct drain *drain, struct file *file);

MUST_USE struct error *drain_start(struct drain *drain);
void drain_destroy(struct drain *drain);

/* Ends the current window, and returns it when its last stack is whole. With `is_last`, the perf events are stopped. */
struct window *drain_cut(struct drain *drain, bool is_last);
const struct ring *drain_ring(const struct drain *drain);
/* Returns when the BPF ring is nearly empty. */
void drain_wait_for_room(struct drain *drain);
/* Becomes readable when the targets have ended. */
int drain_ended_fd(const struct drain *drain);
