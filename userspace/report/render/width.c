#include "report/render/width.h"

#include "base/text.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#define ELLIPSIS "…"

static size_t width_of_character(uint32_t character)
{
	/* Latin letters, µ, arrows and the lines of trees are common, and looking up a locale is slow. */
	if (character < 0x300 || (character >= 0x2190 && character < 0x2200) ||
	    (character >= 0x2500 && character < 0x25a0))
		return 1;
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (!utf8)
		return 1;
	locale_t previous = uselocale(utf8);
	int width = wcwidth((wchar_t)character);
	uselocale(previous);
	freelocale(utf8);
	return width < 0 ? 1 : (size_t)width;
}

size_t width_of(const char *text)
{
	size_t width = 0;

	while (*text)
		width += width_of_character(text_next(&text));
	return width;
}

void width_shorten(char *text, size_t width, bool keep_end)
{
	size_t whole = width_of(text);
	const char *cut = text;

	if (whole <= width)
		return;
	if (keep_end) {
		while (whole >= width)
			whole -= width_of_character(text_next(&cut));
		memmove(text + strlen(ELLIPSIS), cut, strlen(cut) + 1);
		memcpy(text, ELLIPSIS, sizeof(ELLIPSIS) - 1);
		return;
	}
	size_t used = 0;
	for (const char *next = cut; (used += width_of_character(text_next(&next))) < width;)
		cut = next;
	memcpy(text + (cut - text), ELLIPSIS, sizeof(ELLIPSIS));
}
