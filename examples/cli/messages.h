/* Messages on standard error, and the ways in which the program stops. */
#ifndef MESSAGES_H
#define MESSAGES_H

#include "gospa.h"

#if defined(__MINGW32__) && !defined(__clang__)
#define LIKE_PRINTF(at) __attribute__((format(gnu_printf, at, (at) + 1)))
#elif defined(__GNUC__)
#define LIKE_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#else
#define LIKE_PRINTF(at)
#endif

#ifdef _MSC_VER
#define NO_RETURN __declspec(noreturn)
#else
#define NO_RETURN __attribute__((noreturn))
#endif

/* Each prints one line. Control characters are shown as '?', so a file cannot drive the terminal.
 */
LIKE_PRINTF(1) void note(const char *format, ...);
NO_RETURN LIKE_PRINTF(1) void fail(const char *format, ...);       /* exit status 1 */
NO_RETURN LIKE_PRINTF(1) void fail_usage(const char *format, ...); /* exit status 2 */

/* Fails with the library's message, led by `subject` if that is not null. GOSPA_UNFINISHED goes on,
   with a note the first time. */
void check(gospa_status status, const gospa_error *error, const char *subject);

/* A line of progress that stays until the next one or the next message; "" removes it. */
void show_status_line(const char *text);

/* "s" unless the count is 1. */
const char *plural(size_t count);

#endif
