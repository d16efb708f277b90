/* The one error convention: a function that can fail returns NULL, or an error that its caller owns.
 * A message gives the operation, the object, the cause and the remedy, on one line with no final full stop. */
#pragma once

struct error {
	int code; /* an errno value, or 0 */
	char message[]; /* may hold users' bytes: print it through error_report() */
};

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Returns the error of `call`, if it has one, from the calling function. */
#define TRY(call)                                                                                                      \
	do {                                                                                                           \
		struct error *try_error_ = (call);                                                                     \
		if (try_error_)                                                                                        \
			return try_error_;                                                                             \
	} while (0)

MUST_USE PRINTF_LIKE(1, 2) __attribute__((returns_nonnull)) struct error *error_new(const char *format, ...);
/* Appends ": " and the text of the errno value `code`. */
MUST_USE PRINTF_LIKE(2, 3)
	__attribute__((returns_nonnull)) struct error *error_errno(int code, const char *format, ...);
/* Puts "TEXT: " before the message of `cause`, which it consumes. NULL stays NULL. */
MUST_USE PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *cause, const char *format, ...);
void error_destroy(struct error *error);

/* Prints "flametap: MESSAGE" to standard error, safe for a terminal, and destroys the error. NULL prints nothing. */
void error_report(struct error *error);
/* Prints a line in the same way. Any thread may call it. */
PRINTF_LIKE(1, 2) void notice(const char *format, ...);
