/* The terminal, through ncurses. It is put back as it was on every way out that a process can notice: closing, exit()
 * and fatal signals. While it is open, what flametap prints to standard error is held back, and printed afterwards. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum screen_style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_SELECTED, STYLE_WARM, STYLE_HOT };

/* Other keys are Unicode characters. */
enum screen_key {
	PRESSED_NOTHING = -100,
	PRESSED_UP,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_ENTER,
	PRESSED_ESCAPE,
	PRESSED_BACKSPACE,
	PRESSED_OTHER, /* a resize too */
};

struct screen_size {
	size_t rows, columns;
};

struct screen;

/* Fails without a terminal that can show it. Call it before starting threads, since it sets the locale. */
MUST_USE struct error *screen_check(void);
MUST_USE struct error *screen_open(struct screen **screen);
void screen_close(struct screen *screen);

/* It does not wait. */
int screen_read_key(struct screen *screen);
/* The latest line for standard error, if one came since the last call, or NULL. The caller frees it. */
char *screen_take_message(struct screen *screen);

/* Starts a picture, which screen_show() ends. */
struct screen_size screen_begin(struct screen *screen);
/* Any bytes will do: they are made printable and cut to the width. */
void screen_put_line(struct screen *screen, size_t row, enum screen_style style, const char *text);
void screen_show(struct screen *screen);
