/* The picture: three lines of heading, the table as `report` prints it, and a line for keys or messages. */
#include "base/text.h"
#include "report/render.h"
#include "top/viewer.h"

enum { TABLE_ROW = 3, OTHER_ROWS = TABLE_ROW + 2 };

static const char *const help[] = {
	"s, t           sort by self or by total",
	"f, p, m        list functions, processes or modules",
	"/              filter by text; Enter keeps the filter and Escape drops it",
	"Up, Down       select a row; also k, j, Page Up, Page Down, Home and End",
	"Enter, Right   open a function's callers and callees, or the functions",
	"               of a process or module",
	"Escape, Left   go back",
	"Space          pause the picture; sampling goes on",
	"r              forget the samples so far",
	"w              save what is shown as a profile",
	"q, Ctrl-C      quit",
};

static const char *filter_of(const struct viewer *viewer)
{
	return viewer->choices.filter.len ? viewer->choices.filter.items : "";
}

static void draw_status(const struct viewer *viewer, struct screen *screen)
{
	const struct profile *profile = viewer->profile;
	const struct profile_info *info = &profile->info;
	const char *state = viewer->is_paused ? "[paused] " : "";
	const char *mode = profile_string(profile, info->mode);
	const char *event = profile_string(profile, info->event);
	bool names_event = *event && strcmp(event, "cpu-clock") != 0;
	AUTO_FREE char *line = mem_printf("%sflametap top: %s, %s, last %s, %s lost, %s incomplete",
					  viewer->has_ended ? "[ended] " : state, profile_string(profile, info->target),
					  names_event ? event : mode, text_time((double)info->duration).text,
					  text_count(profile_tally_total(&info->lost)).text,
					  text_count(profile_tally_total(&info->incomplete)).text);

	screen_put_line(screen, 0, STYLE_BOLD, line);
	screen_put_line(screen, 1, STYLE_PLAIN, vec_last(&viewer->listing->document.heading));
}

static void draw_title(const struct viewer *viewer, struct screen *screen)
{
	static const char *const plurals[] = {
		[BY_FUNCTION] = "Functions", [BY_MODULE] = "Modules", [BY_PROCESS] = "Processes"
	};
	const struct choices *choices = &viewer->choices;
	AUTO_FREE char *what = choices->function.name ? mem_printf("Callers and callees of %s", choices->function.name)
						      : mem_printf("%s by %s", plurals[choices->by],
								   choices->sort == SORT_BY_SELF ? "self" : "total");
	const struct bookmark *process = &choices->process;
	AUTO_FREE char *where = process->name ? mem_printf(", in %s%s%s", process->name, *process->location ? ", " : "",
							   process->location)
					      : mem_string("");
	AUTO_FREE char *line = *filter_of(viewer) ? mem_printf("%s%s, matching \"%s\"", what, where, filter_of(viewer))
						  : mem_printf("%s%s", what, where);

	screen_put_line(screen, 2, STYLE_PLAIN, line);
}

static void scroll_to_cursor(struct viewer *viewer)
{
	size_t count = viewer->listing->rows.len;

	if (viewer->scroll + viewer->page > count)
		viewer->scroll = count > viewer->page ? count - viewer->page : 0;
	if (viewer->cursor < viewer->scroll)
		viewer->scroll = viewer->cursor;
	if (viewer->cursor >= viewer->scroll + viewer->page)
		viewer->scroll = viewer->cursor - viewer->page + 1;
}

static enum screen_style row_style(const struct viewer *viewer, size_t row)
{
	float heat = viewer->listing->rows.items[row].cost.row.heat;

	if (row == viewer->cursor)
		return STYLE_SELECTED;
	if (heat >= ROW_HOT)
		return STYLE_HOT;
	return heat >= ROW_WARM ? STYLE_WARM : STYLE_PLAIN;
}

static void draw_table(struct viewer *viewer, struct screen *screen, size_t width)
{
	const struct listing *listing = viewer->listing;
	size_t left = listing->rows.len - viewer->scroll;
	struct sheet sheet = {
		.name_title = subject_title(viewer->choices.by),
		.columns = listing_columns,
		.rows = listing->rows.items + viewer->scroll,
		.row_size = sizeof(struct listed),
		.row_count = left < viewer->page ? left : viewer->page,
	};
	const struct document *whole = &listing->document;
	struct document document = { whole->unit, whole->total, whole->features, .sheets = { &sheet, 1 } };
	AUTO_VEC struct byte_vec text = render_to_memory(&document, (struct render_style){ .width = width });
	char *rest = text.items;

	screen_put_line(screen, TABLE_ROW, STYLE_BOLD, strsep(&rest, "\n"));
	for (size_t i = 0; i < sheet.row_count; i++)
		screen_put_line(screen, TABLE_ROW + 1 + i, row_style(viewer, viewer->scroll + i), strsep(&rest, "\n"));
}

static void draw_footer(const struct viewer *viewer, struct screen *screen, size_t row)
{
	AUTO_FREE char *prompt = mem_printf("Filter: %s█", filter_of(viewer));

	if (viewer->shows_help)
		screen_put_line(screen, row, STYLE_DIM, "Press any key.");
	else if (viewer->is_typing || viewer->message)
		screen_put_line(screen, row, STYLE_BOLD, viewer->is_typing ? prompt : viewer->message);
	else
		screen_put_line(screen, row, STYLE_DIM,
				"? help  s/t sort  f/p/m list  / filter  Enter open  Space pause  w save  q quit");
}

void viewer_draw(struct viewer *viewer, struct screen *screen)
{
	struct screen_size size = screen_begin(screen);

	viewer->page = size.rows > OTHER_ROWS ? size.rows - OTHER_ROWS : 1;
	scroll_to_cursor(viewer);
	draw_status(viewer, screen);
	draw_title(viewer, screen);
	if (viewer->shows_help) {
		for (size_t i = 0; i < ARRAY_LEN(help) && i < viewer->page; i++)
			screen_put_line(screen, TABLE_ROW + 1 + i, STYLE_PLAIN, help[i]);
	} else if (viewer->listing->rows.len) {
		draw_table(viewer, screen, size.columns);
	} else {
		screen_put_line(screen, TABLE_ROW + 1, STYLE_DIM,
				viewer->profile->samples.len
					? "No samples match."
					: "No samples yet. If the target is waiting, try --mode wall.");
	}
	if (size.rows > OTHER_ROWS)
		draw_footer(viewer, screen, size.rows - 1);
	screen_show(screen);
}
