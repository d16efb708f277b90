/* What `top` shows and what its keys do. It knows nothing of where the samples come from. */
#pragma once

#include "top/listing.h"
#include "top/screen.h"

/* What a key asks of the viewer's owner. */
enum viewer_request { REQUEST_NOTHING, REQUEST_RESET, REQUEST_SAVE, REQUEST_QUIT };

/* A zeroed viewer is ready for viewer_set_profile(), which comes before any other call. */
struct viewer {
	struct profile *profile;
	struct listing *listing;
	struct choices choices;
	struct VEC(struct bookmark) trail; /* the functions that were open before this one */
	struct bookmark selected; /* or none, while the selection stays on the first row */
	size_t cursor, scroll, page;
	bool is_paused, is_typing, shows_help;
	bool has_ended; /* the owner sets it */
	char *message; /* shown until the next key, or NULL */
};

void viewer_deinit(struct viewer *viewer);
/* These take over their argument. */
void viewer_set_profile(struct viewer *viewer, struct profile *profile);
void viewer_set_message(struct viewer *viewer, char *message);
enum viewer_request viewer_press(struct viewer *viewer, int key);
void viewer_draw(struct viewer *viewer, struct screen *screen);
