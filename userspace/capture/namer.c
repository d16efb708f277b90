#include "capture/namer.h"

#include "capture/hosting/codes.h"

#define REPLACED_CODE "[replaced code]"

enum run_state { RUN_UNKNOWN, RUN_NAMED, RUN_BY_MOMENT };

/* The frames of one location, outermost first. */
struct frame_run {
	uint32_t start, count;
	enum run_state state;
};

void namer_init(struct namer *namer)
{
	namer->runs = mem_array(namer->window->locations.len, sizeof(*namer->runs));
	for (uint32_t i = 0; i < namer->window->locations.len; i++) {
		const struct location *location = window_location(namer->window, i);

		each_runtime (runtime, expect) {
			if (location->kind == LOCATION_ANONYMOUS)
				runtime->expect(namer->runtimes->of[runtime_kind_of(runtime)], location->image,
						location->address);
		}
	}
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

/* With no moment, the name must hold from the location's first sample to the end of the window. */
static enum lookup name_anonymous(struct namer *namer, uint32_t number, struct interval moment)
{
	const struct location *location = window_location(namer->window, number);
	uint64_t first = window_location_time(namer->window, number);
	/* Stacks do not come in the order of their times. */
	struct interval when = { first - NS_PER_MS, first > namer->window->ended ? first : namer->window->ended };
	enum lookup lookup = LOOKUP_AWAITED;

	when = moment.until ? moment : when;
	each_runtime (runtime, name_address) {
		if (lookup == LOOKUP_AWAITED)
			lookup = runtime->name_address(namer->runtimes->of[runtime_kind_of(runtime)], location->image,
						       location->address, when, namer->patience, namer->profile,
						       &namer->frames);
	}
	return lookup;
}

/* False if the name may yet appear. */
static bool append_at_moment(struct namer *namer, uint32_t number, struct interval moment, struct u32_vec *frames)
{
	size_t start = namer->frames.len;
	enum lookup lookup = name_anonymous(namer, number, moment);

	if (lookup == LOOKUP_VARIES) {
		add_nameless(namer, REPLACED_CODE);
		profile_add_once(namer->profile, &namer->profile->info.notes,
				 "Frames marked " REPLACED_CODE
				 " ran about when their address was given to other code. "
				 "A perf map has no times; a jitdump file, as from node --perf-prof, leaves fewer.");
	}
	vec_append(frames, namer->frames.items + start, namer->frames.len - start);
	namer->frames.len = start;
	return lookup != LOOKUP_AWAITED;
}

/* False if no one name holds for all its samples. */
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
		return name_anonymous(namer, number, (struct interval){ 0 }) == LOOKUP_DONE;
	case LOCATION_RUNTIME:
	case LOCATION_LABEL:
		code_frames(location->code, (uint32_t)location->address, &namer->runtimes->options, namer->profile,
			    &namer->frames);
		return true;
	default:
		add_nameless(namer, "[unknown mapping]");
		return true;
	}
}

/* Those are the last two frames. */
static void choose_name_or_label(const struct namer *namer, struct u32_vec *frames)
{
	uint32_t named = frames->items[--frames->len];

	if (strcmp(profile_string(namer->profile, profile_frame(namer->profile, named)->name), ANONYMOUS_CODE) != 0)
		vec_last(frames) = named;
}

bool namer_append(struct namer *namer, const struct raw_stack *stack, struct interval moment, struct u32_vec *frames)
{
	struct stack path = window_path(namer->window, stack);

	for (size_t i = path.depth; i-- > 0;) {
		struct frame_run *run = &namer->runs[path.frames[i]];

		if (run->state == RUN_UNKNOWN) {
			run->start = (uint32_t)namer->frames.len;
			run->state = name_location(namer, path.frames[i]) ? RUN_NAMED : RUN_BY_MOMENT;
			run->count = (uint32_t)namer->frames.len - run->start;
		}
		if (run->state == RUN_BY_MOMENT && !append_at_moment(namer, path.frames[i], moment, frames))
			return false;
		vec_append(frames, namer->frames.items + run->start, run->count);
		if (i + 1 < path.depth && window_location(namer->window, path.frames[i + 1])->kind == LOCATION_LABEL)
			choose_name_or_label(namer, frames);
	}
	return true;
}
