#include "capture/overhead.h"

#include "base/text.h"

#include <math.h>

/* Of the recording's length. */
#define NOTABLE_SHARE 0.01

struct sorting {
	struct window *window;
	struct symbolizer *symbolizer;
	struct profile *profile;
};

static bool is_in(const struct sorting *sorting, struct stack path, size_t at, const char *part)
{
	AUTO_VEC struct u32_vec frames = { 0 };

	if (at >= path.depth)
		return false;
	symbolizer_kernel(sorting->symbolizer, window_location(sorting->window, path.frames[at])->address,
			  window_location_time(sorting->window, path.frames[at]), sorting->profile, &frames);
	return frames.len &&
	       strstr(profile_string(sorting->profile, profile_frame(sorting->profile, frames.items[0])->name), part);
}

static enum overhead_place place_of(const struct sorting *sorting, const struct count_key *key)
{
	const struct raw_stack *kernel = table_get(&sorting->window->stacks, &key->kernel_stack);

	if (key->kind != COUNT_EVENT || !kernel)
		return OVERHEAD_ELSEWHERE;
	struct stack path = window_path(sorting->window, kernel);
	size_t caller = is_in(sorting, path, 0, "unlock_irq");
	if (is_in(sorting, path, caller, "finish_task_switch"))
		return OVERHEAD_IN_SWITCH;
	return is_in(sorting, path, caller, caller ? "wake" : "try_to_wake_up") ? OVERHEAD_IN_WAKER
										: OVERHEAD_ELSEWHERE;
}

/* Where some of an entry's samples have gone. */
struct move {
	enum overhead_place place;
	uint32_t to;
	double count;
};

static void move_samples(struct window *window, uint32_t entry, struct move *move)
{
	struct count_key key = *(const struct count_key *)table_key(&window->counts, entry);
	struct sums *sums = table_value(&window->counts, entry);
	struct sums moved = { move->count, sums->weight / sums->count * move->count };

	sums->count -= moved.count;
	sums->weight = sums->count > 0 ? sums->weight - moved.weight : 0;
	key.probe = KEY_IS_OVERHEAD;
	move->to = table_insert(&window->counts, &key, NULL);
	sums_add(table_value(&window->counts, move->to), &moved);
}

void overhead_set_apart(struct window *window, const uint64_t *times, struct symbolizer *symbolizer,
			struct profile *profile)
{
	struct sorting sorting = { window, symbolizer, profile };
	size_t entries = window->counts.len;
	AUTO_FREE struct move *moves = mem_array(entries, sizeof(*moves));
	double sampled[OVERHEAD_PLACES] = { 0 }, owed[OVERHEAD_PLACES] = { 0 };

	for (uint32_t i = 0; i < entries; i++) {
		moves[i].place = place_of(&sorting, table_key(&window->counts, i));
		sampled[moves[i].place] += ((const struct sums *)table_value(&window->counts, i))->weight;
	}
	for (uint32_t i = 0; i < entries; i++) {
		enum overhead_place place = moves[i].place;
		double count = ((const struct sums *)table_value(&window->counts, i))->count;

		if (place == OVERHEAD_ELSEWHERE || count == 0)
			continue;
		owed[place] += count * fmin(1, (double)times[place] / sampled[place]);
		moves[i].count = fmin(count, floor(owed[place] + 0.5));
		owed[place] -= moves[i].count;
		if (moves[i].count > 0)
			move_samples(window, i, &moves[i]);
	}
	vec_each (tick, &window->ticks) {
		struct move *move = &moves[tick->count];

		if (move->count-- > 0)
			tick->count = move->to;
	}
}

void overhead_add_note(uint64_t time, struct profile *profile)
{
	if ((double)time < (double)profile->info.duration * NOTABLE_SHARE)
		return;
	AUTO_FREE char *note =
		mem_printf("Timing the waits cost an estimated %s of CPU time. What of it was sampled in the "
			   "target is under " MARKER_PROBE_OVERHEAD ".",
			   text_time((double)time).text);
	profile_add_once(profile, &profile->info.notes, note);
}
