#include "messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void show_status_line(const char *text) {
    static int shown_width;
    if (shown_width == 0 && !*text)
        return;
    fprintf(stderr, "\r%-*s\r", shown_width, text);
    fflush(stderr);
    shown_width = (int)strlen(text);
}

static void print_message(const char *format, va_list arguments) {
    char text[4096];
    if (vsnprintf(text, sizeof text, format, arguments) >= (int)sizeof text)
        memcpy(text + sizeof text - sizeof "...", "...", sizeof "...");
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    show_status_line("");
    fprintf(stderr, "gospa: %s\n", text);
    fflush(stderr);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    exit(1);
}

void fail_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    exit(2);
}

void check(gospa_status status, const gospa_error *error, const char *subject) {
    static int was_unfinished;
    if (status == GOSPA_UNFINISHED && !was_unfinished)
        note("the work limit left some distances less precise than asked for; --effort raises it");
    was_unfinished |= status == GOSPA_UNFINISHED;
    if (status > GOSPA_UNFINISHED)
        fail("%s%s%s", subject ? subject : "", subject ? ": " : "", error->message);
}

const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}
