#include "base/error.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct error *join(int code, const char *head, const char *tail)
{
	size_t size = strlen(head) + (tail ? strlen(tail) + 2 : 0) + 1;
	struct error *error = mem_alloc(sizeof(*error) + size);

	error->code = code;
	snprintf(error->message, size, "%s%s%s", head, tail ? ": " : "", tail ? tail : "");
	return error;
}

struct error *error_new(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = mem_vprintf(format, args);
	va_end(args);
	return join(0, text, NULL);
}

struct error *error_errno(int code, const char *format, ...)
{
	va_list args;
	char buffer[128];

	va_start(args, format);
	AUTO_FREE char *text = mem_vprintf(format, args);
	va_end(args);
	return join(code, text, strerror_r(code, buffer, sizeof(buffer)));
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
	va_list args;

	if (!cause)
		return NULL;
	va_start(args, format);
	AUTO_FREE char *text = mem_vprintf(format, args);
	va_end(args);
	struct error *error = join(cause->code, text, cause->message);
	error_destroy(cause);
	return error;
}

void error_destroy(struct error *error)
{
	free(error);
}

void error_report(struct error *error)
{
	if (error)
		notice("%s", error->message);
	error_destroy(error);
}

void notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = mem_vprintf(format, args);
	va_end(args);
	AUTO_FREE char *safe = text_printable(text);
	/* On a terminal a live status line may occupy the row. */
	fprintf(stderr, "%sflametap: %s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", safe);
}
