#include "flame/flame.h"

#include "flame/data.h"
#include "flame/markup.h"
#include "flame/picture.h"
#include "flame/source.h"

/* build.mk turns each of these files into a list of bytes. */
static const unsigned char picture_style[] = {
#include <flame/picture.css.inc>
};
static const unsigned char app_style[] = {
#include <flame/app.css.inc>
#include <flame/page.css.inc>
};
static const unsigned char script[] = {
#include <flame/script.js.inc>
};

/* The same bytes must read the same as XML and as HTML, so the CDATA marks hide in comments. */
static void write_embedded(struct output *out, const char *tag, const char *id, const unsigned char *bytes, size_t size)
{
	output_printf(out, "<%s id=\"%s\">/*<![CDATA[*/\n", tag, id);
	output_bytes(out, bytes, size);
	output_printf(out, "/*]]>*/</%s>\n", tag);
}

static void write_picture_style(struct output *out)
{
	write_embedded(out, "style", "picture-style", picture_style, sizeof(picture_style));
}

static void write_app(struct output *out)
{
	write_embedded(out, "style", "app-style", app_style, sizeof(app_style));
	write_embedded(out, "script", "app", script, sizeof(script));
}

static void write_svg(const struct model *model, const struct flame_options *options, struct output *out)
{
	AUTO_LAYOUT layout = layout_init(model, options->min_width);
	AUTO_HEADING heading = heading_init(model, options->title);
	struct picture picture = picture_init(model, &layout, &heading, options->icicle);
	size_t height = picture_height(&picture);

	output_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\">\n",
		      PICTURE_WIDTH, height, PICTURE_WIDTH, height);
	write_picture_style(out);
	picture_write(&picture, out);
	data_write(model, &layout, &heading, options, out);
	write_app(out);
	output_text(out, "</svg>\n");
}

void flame_write_svg(const struct profile *profile, const struct write_options *options, struct output *out)
{
	AUTO_MODEL model = model_init(profile, NULL, options->flame.invert);

	write_svg(&model, &options->flame, out);
}

/* The model is not inverted: the script does that, so that the reader can switch back. */
static void write_html(const struct model *model, const struct flame_options *options, const struct listings *listings,
		       struct output *out)
{
	AUTO_HEADING heading = heading_init(model, options->title);

	output_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
			 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
			 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
			 "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
			 "<link rel=\"icon\" href=\"data:,\">\n<title>");
	markup_text(out, heading.title);
	output_text(out, "</title>\n");
	write_picture_style(out);
	output_text(out,
		    "</head>\n<body>\n<noscript>This page needs scripts. An SVG from flametap does not.</noscript>\n");
	data_write(model, NULL, &heading, options, out);
	source_data_write(listings, out);
	write_app(out);
	output_text(out, "</body>\n</html>\n");
}

void flame_write_html(const struct profile *profile, const struct write_options *options, struct output *out)
{
	AUTO_MODEL model = model_init(profile, NULL, false);

	write_html(&model, &options->flame, options->listings, out);
}

void flame_write_diff(const struct diff *diff, const struct flame_options *options, bool as_html, struct output *out)
{
	AUTO_MODEL model = model_init(diff->profile, diff, options->invert && !as_html);

	if (as_html)
		write_html(&model, options, NULL, out);
	else
		write_svg(&model, options, out);
}
