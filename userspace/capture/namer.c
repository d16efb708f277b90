#include "capture/namer.h"

#include "capture/codes.h"

enum run_state { RUN_UNKNOWN, RUN_NAMED, RUN_AWAITED };

/* The frames of one location, outermost first. */
struct frame_run {
	uint32_t start, count;
	enum run_state state;
};

void namer_init(struct namer *namer)
{
	namer->runs = mem_array(namer->window->locations.len, sizeof(*namer->runs));
}

void namer_deinit(struct namer *namer)
{
	free(namer->runs);
	vec_free(&namer->frames);
}

static void add_nameless(struct namer *namer, const char *name)
{
	struct frame frame = { .name = profile_add_string(namer->profile, name), .kind = FRAME_NATIVE };

	frame.module = frame.name;
	vec_push(&namer->frames, profile_add_frame(namer->profile, &frame));
}

static bool is_hidden(const struct namer *namer, uint32_t frame)
{
	each_runtime (runtime, hides) {
		if (runtime->hides(namer->runtimes->of[runtime_kind_of(runtime)], namer->profile, frame))
			return true;
	}
	return false;
}

static bool name_anonymous(struct namer *namer, const struct location *location, uint64_t time)
{
	each_runtime (runtime, name_address) {
		if (runtime->name_address(namer->runtimes->of[runtime_kind_of(runtime)], location->image,
					  location->address, time, namer->may_wait, namer->profile, &namer->frames))
			return true;
	}
	return false;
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
		if (is_hidden(namer, vec_last(&namer->frames)))
			namer->frames.len--;
		return true;
	case LOCATION_ANONYMOUS:
		return name_anonymous(namer, location, time);
	case LOCATION_RUNTIME:
		code_frames(location->code, (uint32_t)location->address, &namer->runtimes->options, namer->profile,
			    &namer->frames);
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
