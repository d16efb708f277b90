/* Puts the frames of runtimes among a stack's native frames. bpf/abi/runtimes.h describes their runs. */
#pragma once

#include "capture/hosting/codes.h"
#include "capture/window.h"

struct merging {
	struct hosts *hosts;
	struct codes *codes;
	struct window *window;
	uint64_t time;
	bool show_interpreter;
	const struct runtime_frame *frames;
	size_t count;
	const uint64_t *stack_pointers; /* of the native frames, where the host walked them; else 0 */
};

/* `locations` are the native frames, leaf first. An interpreter's own are dropped unless `show_interpreter`. Returns
 * how the merged stack ends. */
enum walk_end merge_runtime_frames(const struct merging *merging, enum walk_end end, struct u32_vec *locations);
/* Once the window's code is decoded: ends each stack at the first frame whose step does not hold, or cannot be checked.
 */
void merge_check_steps(struct window *window);
