#include "capture/hosting/watches.h"

#include "runtimes/runtime.h"

void watches_deinit(struct watches *watches)
{
	vec_each (image, watches)
		image_release(*image);
	vec_free(watches);
}

void watches_meet(struct watches *watches, struct image *image)
{
	if (image->is_watched)
		return;
	each_runtime (runtime, meet)
		runtime->meet(image);
	image->is_watched = true;
	vec_push(watches, image_retain(image));
}

uint64_t watches_update(struct watches *watches)
{
	uint64_t now = clock_now(), soonest = TIME_NEVER;

	for (size_t i = watches->len; i-- > 0;) {
		struct image *image = watches->items[i];
		uint64_t next = TIME_NEVER;

		each_runtime (runtime, watch) {
			uint64_t wanted = runtime->watch(image, now);

			next = wanted < next ? wanted : next;
		}
		soonest = next < soonest ? next : soonest;
		if (next != TIME_NEVER)
			continue;
		image->is_watched = false;
		image_release(image);
		watches->items[i] = watches->items[--watches->len];
	}
	return soonest;
}
