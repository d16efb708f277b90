/* Steps over a JIT's frames in a copied stack. A copy comes without the JIT's code and tables, so an errand reads those
 * from the target, with the walker that BPF has. */
#pragma once

#include "capture/hosting/codes.h"
#include "unwind/walk.h"

/* How far the host has walked a stack. */
struct trail {
	struct unwind_state state; /* of the next frame */
	enum walk_end end; /* WALK_ON while there is one */
	struct u64_vec addresses, stack_pointers;
	struct VEC(struct runtime_frame) frames;
	bool is_crossing; /* an errand will change all this, on the draining thread */
};

/* Has the trail continued past the frames of the JIT that it has come to. All of these must last until then. */
void crossing_begin(struct codes *codes, const struct user_stack_record *record, struct stack_copy copy,
		    enum runtime_kind jit, struct trail *trail);
void trail_deinit(struct trail *trail);
