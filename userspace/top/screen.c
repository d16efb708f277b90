#include "top/screen.h"

#include "base/text.h"
#include "report/render.h"
#include "report/render/width.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <sys/mman.h>

enum { PAIR_WARM = 1, PAIR_HOT, ESCAPE_DELAY_MS = 50, ESCAPE = 27, DELETE = 127, BLOCK_SIZE = 4096 };

struct screen {
	SCREEN *terminal; /* NULL once closed */
	bool colour;
	int real_stderr, held;
	off_t shown; /* how much of `held` screen_take_message() has seen */
};

struct error *screen_check(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_new(
			"top needs a terminal: in a script or a pipe, use 'flametap record' and 'flametap report'");
	/* Names are UTF-8, as in all other output, also where sudo has dropped the user's locale. */
	if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
		setlocale(LC_CTYPE, "C.UTF-8");
	return NULL;
}

/* endwin() is not safe in a handler, but the process is dying anyway, and would leave the terminal unusable. */
static void restore_and_die(int number)
{
	if (!isendwin()) // NOLINT(bugprone-signal-handler,cert-sig30-c)
		endwin(); // NOLINT(bugprone-signal-handler,cert-sig30-c)
	raise(number);
}

static void catch_fatal_signals(void (*handler)(int))
{
	static const int numbers[] = { SIGQUIT, SIGILL,	 SIGABRT, SIGFPE,  SIGSEGV,
				       SIGBUS,	SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		sigaction(numbers[i], &(struct sigaction){ .sa_handler = handler, .sa_flags = (int)SA_RESETHAND },
			  NULL);
}

static void close_at_exit(int status, void *screen)
{
	screen_close(screen);
	free(screen);
}

static void hold_stderr(struct screen *screen)
{
	screen->held = memfd_create("stderr", MFD_CLOEXEC);
	screen->real_stderr = screen->held < 0 ? -1 : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (screen->real_stderr >= 0)
		dup2(screen->held, STDERR_FILENO);
}

static void release_stderr(struct screen *screen)
{
	char block[BLOCK_SIZE];
	ssize_t size;

	if (screen->real_stderr >= 0) {
		dup2(screen->real_stderr, STDERR_FILENO);
		close(screen->real_stderr);
	}
	for (off_t at = 0; (size = pread(screen->held, block, sizeof(block), at)) > 0; at += size)
		fwrite(block, 1, (size_t)size, stderr);
	if (screen->held >= 0)
		close(screen->held);
}

/* The terminal that a server does not know is nearly always a newer xterm. */
static SCREEN *open_terminal(void)
{
	const char *name = getenv("TERM");
	SCREEN *terminal = newterm(NULL, stdout, stdin);

	return terminal || !name || !*name ? terminal : newterm("xterm", stdout, stdin);
}

struct error *screen_open(struct screen **result)
{
	SCREEN *terminal = open_terminal();

	if (!terminal || !tigetstr("cup")) {
		endwin();
		return error_new("cannot draw on this terminal: set TERM to its type, such as xterm");
	}
	struct screen *screen = mem_alloc(sizeof(*screen));
	screen->terminal = terminal;
	/* A handler cannot be taken back, so it is the one to free the screen. */
	on_exit(close_at_exit, screen);
	catch_fatal_signals(restore_and_die);
	hold_stderr(screen);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	screen->colour = render_style_for(STDOUT_FILENO).colour && has_colors() && start_color() == OK &&
			 use_default_colors() == OK;
	if (screen->colour) {
		init_pair(PAIR_WARM, COLOR_YELLOW, -1);
		init_pair(PAIR_HOT, COLOR_RED, -1);
	}
	*result = screen;
	return NULL;
}

void screen_close(struct screen *screen)
{
	if (!screen || !screen->terminal)
		return;
	catch_fatal_signals(SIG_DFL);
	endwin();
	delscreen(TAKE(screen->terminal));
	release_stderr(screen);
}

int screen_read_key(struct screen *screen)
{
	static const struct {
		wint_t code;
		enum screen_key key;
	} keys[] = {
		{ KEY_UP, PRESSED_UP },		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },	{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP }, { KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },	{ KEY_END, PRESSED_END },
		{ KEY_ENTER, PRESSED_ENTER },	{ KEY_BACKSPACE, PRESSED_BACKSPACE },
	};
	wint_t code;
	int kind = get_wch(&code);

	if (kind == ERR)
		return PRESSED_NOTHING;
	if (kind == KEY_CODE_YES) {
		for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
			if (keys[i].code == code)
				return keys[i].key;
		}
		return PRESSED_OTHER;
	}
	if (code == '\f')
		clearok(curscr, true);
	if (code == '\n' || code == '\r')
		return PRESSED_ENTER;
	if (code == '\b' || code == DELETE)
		return PRESSED_BACKSPACE;
	return code == ESCAPE ? PRESSED_ESCAPE : (int)code;
}

char *screen_take_message(struct screen *screen)
{
	char block[BLOCK_SIZE];
	ssize_t size;
	char *message = NULL;

	while ((size = pread(screen->held, block, sizeof(block), screen->shown)) > 0) {
		screen->shown += size;
		size -= block[size - 1] == '\n';
		const char *start = memrchr(block, '\n', (size_t)size);
		start = start ? start + 1 : block;
		free(message);
		message = mem_copy(start, (size_t)(block + size - start));
	}
	return message;
}

struct screen_size screen_begin(struct screen *screen)
{
	erase();
	return (struct screen_size){ (size_t)LINES, (size_t)COLS };
}

static attr_t attributes(const struct screen *screen, enum screen_style style)
{
	static const attr_t plain[] = { A_NORMAL, A_BOLD, A_DIM, A_REVERSE, A_NORMAL, A_NORMAL };

	if (screen->colour && style >= STYLE_WARM)
		return COLOR_PAIR(style == STYLE_HOT ? PAIR_HOT : PAIR_WARM);
	return plain[style];
}

void screen_put_line(struct screen *screen, size_t row, enum screen_style style, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);
	AUTO_FREE char *line = mem_alloc(strlen(printable) + sizeof("…"));

	if (row >= (size_t)LINES || COLS < 1)
		return;
	memcpy(line, printable, strlen(printable) + 1);
	width_shorten(line, (size_t)COLS, false);
	attrset(attributes(screen, style));
	mvaddstr((int)row, 0, line);
	if (style == STYLE_SELECTED)
		mvchgat((int)row, 0, -1, A_REVERSE, 0, NULL);
}

void screen_show(struct screen *screen)
{
	refresh();
}
