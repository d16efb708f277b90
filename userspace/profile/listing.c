#include "profile/listing.h"

void listings_deinit(struct listings *listings)
{
	vec_each (listing, &listings->list) {
		vec_free(&listing->lines);
		vec_free(&listing->instructions);
		vec_free(&listing->notes);
	}
	vec_free(&listings->list);
	interner_deinit(&listings->texts);
}

const char *listings_printf(struct listings *listings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = mem_vprintf(format, args);
	va_end(args);
	return interner_string(&listings->texts, interner_add_string(&listings->texts, text));
}
