#include "report/render.h"

#include "report/render/renderers.h"

#include <sys/ioctl.h>

struct render_style render_style_for(int fd)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");
	struct winsize size = { 0 };

	if (ioctl(fd, TIOCGWINSZ, &size) != 0)
		return (struct render_style){ 0 };
	return (struct render_style){
		.colour = !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0),
		.width = size.ws_col,
	};
}

void render(const struct document *document, enum render_format format, struct render_style style, struct output *out)
{
	static renderer *const renderers[] = { render_text, render_markdown, render_csv, render_json };

	renderers[format](document, style, out);
}

struct byte_vec render_to_memory(const struct document *document, struct render_style style)
{
	struct byte_vec text = { 0 };
	struct output *out = output_to_memory(&text, 0);

	render(document, RENDER_TEXT, style, out);
	error_report(output_finish(out));
	vec_push(&text, '\0');
	return text;
}

struct error *render_to_stdout(const struct document *document, enum render_format format)
{
	struct output *out;

	TRY(output_open("-", 0, &out));
	render(document, format, render_style_for(STDOUT_FILENO), out);
	return output_finish(out);
}
