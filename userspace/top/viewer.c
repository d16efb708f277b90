#include "top/viewer.h"

#include "base/text.h"

#include <limits.h>
#include <wchar.h>

static void forget_trail(struct viewer *viewer)
{
	vec_each (bookmark, &viewer->trail)
		bookmark_set(bookmark, NULL);
	vec_free(&viewer->trail);
	bookmark_set(&viewer->choices.function, NULL);
}

void viewer_deinit(struct viewer *viewer)
{
	forget_trail(viewer);
	bookmark_set(&viewer->choices.process, NULL);
	bookmark_set(&viewer->selected, NULL);
	vec_free(&viewer->choices.filter);
	listing_destroy(viewer->listing);
	profile_destroy(viewer->profile);
	free(viewer->message);
}

static const struct label *label_at(const struct viewer *viewer, size_t row)
{
	return row < viewer->listing->rows.len ? viewer->listing->rows.items[row].cost.row.label : NULL;
}

/* The selection follows its row. A function can be both caller and callee, so the nearest match is taken. */
static void relist(struct viewer *viewer)
{
	size_t before = viewer->cursor;
	size_t nearest = SIZE_MAX;

	listing_destroy(viewer->listing);
	viewer->listing = listing_create(viewer->profile, &viewer->choices);
	viewer->cursor = 0;
	for (size_t row = 0; row < viewer->listing->rows.len; row++) {
		size_t distance = row > before ? row - before : before - row;

		if (distance < nearest && bookmark_matches(&viewer->selected, label_at(viewer, row))) {
			viewer->cursor = row;
			nearest = distance;
		}
	}
}

static void relist_from_top(struct viewer *viewer)
{
	bookmark_set(&viewer->selected, NULL);
	relist(viewer);
}

void viewer_set_profile(struct viewer *viewer, struct profile *profile)
{
	listing_destroy(TAKE(viewer->listing));
	profile_destroy(viewer->profile);
	viewer->profile = profile;
	relist(viewer);
}

void viewer_set_message(struct viewer *viewer, char *message)
{
	free(viewer->message);
	viewer->message = message;
}

static void move_cursor(struct viewer *viewer, long by)
{
	long last = (long)viewer->listing->rows.len - 1;
	long to = (long)viewer->cursor + by;

	to = to > last ? last : to;
	viewer->cursor = to < 0 ? 0 : (size_t)to;
	bookmark_set(&viewer->selected, viewer->cursor ? label_at(viewer, viewer->cursor) : NULL);
}

static void show_subject(struct viewer *viewer, enum subject by)
{
	forget_trail(viewer);
	if (by == BY_PROCESS)
		bookmark_set(&viewer->choices.process, NULL);
	viewer->choices.by = by;
	viewer->choices.filter.len = 0;
	relist_from_top(viewer);
}

static void open_row(struct viewer *viewer)
{
	struct choices *choices = &viewer->choices;
	const struct label *label = label_at(viewer, viewer->cursor);

	if (!label || bookmark_matches(&choices->function, label))
		return;
	choices->filter.len = 0;
	if (choices->by == BY_PROCESS) {
		bookmark_set(&choices->process, label);
	} else if (choices->by == BY_MODULE) {
		const char *module = *label->module ? label->module : label->name;

		vec_append(&choices->filter, module, strlen(module) + 1);
	} else {
		vec_push(&viewer->trail, choices->function);
		choices->function = (struct bookmark){ 0 };
		bookmark_set(&choices->function, label);
	}
	choices->by = BY_FUNCTION;
	relist_from_top(viewer);
}

/* Undoes the latest narrowing, and selects what was open. */
static void go_back(struct viewer *viewer)
{
	struct choices *choices = &viewer->choices;

	if (choices->filter.len > 1) {
		choices->filter.len = 0;
	} else if (viewer->trail.len) {
		bookmark_set(&viewer->selected, NULL);
		viewer->selected = choices->function;
		choices->function = viewer->trail.items[--viewer->trail.len];
	} else if (choices->process.name) {
		bookmark_set(&viewer->selected, NULL);
		viewer->selected = choices->process;
		choices->process = (struct bookmark){ 0 };
		choices->by = BY_PROCESS;
	}
	relist(viewer);
}

static void type(struct viewer *viewer, int key)
{
	struct byte_vec *filter = &viewer->choices.filter;
	char bytes[MB_LEN_MAX];

	filter->len -= filter->len > 0;
	viewer->is_typing = key != PRESSED_ENTER && key != PRESSED_ESCAPE;
	if (key == PRESSED_ESCAPE) {
		filter->len = 0;
	} else if (key == PRESSED_BACKSPACE) {
		while (filter->len && (filter->items[--filter->len] & 0xc0) == 0x80)
			continue;
	} else if (key > 0 && !text_is_control((uint32_t)key)) {
		size_t size = wcrtomb(bytes, (wchar_t)key, &(mbstate_t){ 0 });

		vec_append(filter, bytes, size == (size_t)-1 ? 0 : size);
	}
	vec_push(filter, '\0');
	relist_from_top(viewer);
}

/* How many rows the key moves, or 0. */
static long movement(const struct viewer *viewer, int key)
{
	switch (key) {
	case PRESSED_UP:
	case 'k':
		return -1;
	case PRESSED_DOWN:
	case 'j':
		return 1;
	case PRESSED_PAGE_UP:
		return -(long)viewer->page;
	case PRESSED_PAGE_DOWN:
		return (long)viewer->page;
	case PRESSED_HOME:
		return INT_MIN;
	case PRESSED_END:
		return INT_MAX;
	default:
		return 0;
	}
}

static enum viewer_request obey(struct viewer *viewer, int key)
{
	switch (key) {
	case 's':
	case 't':
		viewer->choices.sort = key == 's' ? SORT_BY_SELF : SORT_BY_TOTAL;
		relist_from_top(viewer);
		break;
	case 'f':
		show_subject(viewer, BY_FUNCTION);
		break;
	case 'p':
		show_subject(viewer, BY_PROCESS);
		break;
	case 'm':
		show_subject(viewer, BY_MODULE);
		break;
	case '/':
		viewer->is_typing = true;
		break;
	case PRESSED_ENTER:
	case PRESSED_RIGHT:
		open_row(viewer);
		break;
	case PRESSED_ESCAPE:
	case PRESSED_LEFT:
	case PRESSED_BACKSPACE:
		go_back(viewer);
		break;
	case ' ':
		viewer->is_paused = !viewer->is_paused;
		break;
	case '?':
	case 'h':
		viewer->shows_help = true;
		break;
	case 'r':
		return REQUEST_RESET;
	case 'w':
		return REQUEST_SAVE;
	case 'q':
		return REQUEST_QUIT;
	default:
		if (movement(viewer, key))
			move_cursor(viewer, movement(viewer, key));
	}
	return REQUEST_NOTHING;
}

enum viewer_request viewer_press(struct viewer *viewer, int key)
{
	if (key == PRESSED_OTHER)
		return REQUEST_NOTHING;
	viewer_set_message(viewer, NULL);
	if (viewer->shows_help)
		viewer->shows_help = false;
	else if (viewer->is_typing)
		type(viewer, key);
	else
		return obey(viewer, key);
	return REQUEST_NOTHING;
}
