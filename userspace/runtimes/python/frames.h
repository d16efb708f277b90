/* Names the Python words of a stack record, and puts them among its native frames. bpf/runtimes/python/types.h has the
 * words. */
#pragma once

#include "capture/window.h"
#include "runtimes/python/pythons.h"

/* Keeps the names in a code object that BPF copied. Each window is sent those that its stacks need, before the stacks.
 */
void python_frames_add_code(struct window *window, const struct python_record *record, size_t size);

/* `locations` are the native frames of `record`, leaf first, and `stack_pointers` theirs where the host walked them.
 * The interpreter's own are dropped unless `show_interpreter`. Returns how the merged stack ends. */
enum walk_end python_frames_merge(struct pythons *pythons, struct window *window,
				  const struct user_stack_record *record, const uint64_t *stack_pointers,
				  bool show_interpreter, enum walk_end end, struct u32_vec *locations);
