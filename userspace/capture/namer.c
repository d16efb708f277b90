#include "capture/namer.h"

#include "profile/translation.h"

enum run_state { RUN_UNKNOWN, RUN_NAMED, RUN_AWAITED };

/* The frames of one location, outermost first. */
struct frame_run {
	uint32_t start, count;
	enum run_state state;
};

void namer_init(struct namer *namer)
{
	struct translation named = translation_init(namer->profile, namer->window->named);

	namer->runs = mem_array(namer->window->locations.len, sizeof(*namer->runs));
	namer->named = mem_copy(&named, sizeof(named));
}

void namer_deinit(struct namer *namer)
{
	free(namer->runs);
	vec_free(&namer->frames);
	translation_deinit(namer->named);
	free(namer->named);
}

static void add_nameless(struct namer *namer, const char *name)
{
	struct frame frame = { .name = profile_add_string(namer->profile, name), .kind = FRAME_NATIVE };

	frame.module = frame.name;
	vec_push(&namer->frames, profile_add_frame(namer->profile, &frame));
}

/* False if the name may yet appear. */
static bool name_location(struct namer *namer, uint32_t number)
{
	const struct location *location = window_location(namer->window, number);
	uint64_t time = window_location_time(namer->window, number);

	switch (location->kind) {
	case LOCATION_KERNEL:
		symbolizer_kernel(namer->symbolizer, location->address, time, namer->profile, &namer->frames);
		return true;
	case LOCATION_FILE:
		symbolizer_user(namer->symbolizer, location->file, location->address, namer->profile, &namer->frames);
		if (jits_hides(namer->jits, namer->profile, vec_last(&namer->frames)))
			namer->frames.len--;
		return true;
	case LOCATION_ANONYMOUS:
		return jits_name(namer->jits, location->image, location->address, time, namer->may_wait, namer->profile,
				 &namer->frames);
	case LOCATION_NAMED:
		vec_push(&namer->frames, translate_frame(namer->named, (uint32_t)location->address));
		return true;
	default:
		add_nameless(namer, "[unknown mapping]");
		return true;
	}
}

bool namer_append(struct namer *namer, const struct raw_stack *stack, struct u32_vec *frames)
{
	struct stack path = window_path(namer->window, stack);

	for (size_t i = path.depth; i-- > 0;) {
		struct frame_run *run = &namer->runs[path.frames[i]];

		if (run->state == RUN_UNKNOWN) {
			run->start = (uint32_t)namer->frames.len;
			run->state = name_location(namer, path.frames[i]) ? RUN_NAMED : RUN_AWAITED;
			run->count = (uint32_t)namer->frames.len - run->start;
		}
		if (run->state == RUN_AWAITED)
			return false;
		vec_append(frames, namer->frames.items + run->start, run->count);
	}
	return true;
}
