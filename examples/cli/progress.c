#include "progress.h"

#include "messages.h"
#include "platform.h"

#include <string.h>

#define BAR_WIDTH 24
#define QUIET_SECONDS 0.5 /* quick work shows no bar */
#define REDRAW_SECONDS 0.1

static struct {
    const char *outer_stage;
    double from, to;
    char stage[40];
    double fraction;
    double first_fraction, first_time; /* of the stage: a resumed one does not start at 0 */
    double next_drawing;
} bar;

void progress_within(const char *stage, double from, double to) {
    bar.outer_stage = stage;
    bar.from = from;
    bar.to = to;
}

static void draw(double elapsed) {
    char line[128], left[48] = "";
    double done = bar.fraction - bar.first_fraction;
    double seconds = done > 0 ? elapsed * (1 - bar.fraction) / done : -1;
    if (elapsed >= QUIET_SECONDS && seconds >= 0 && seconds < 1e7) {
        long whole = (long)(seconds + 0.5);
        snprintf(left, sizeof left, ", %ld:%02ld:%02ld left", whole / 3600, whole / 60 % 60,
                 whole % 60);
    }
    snprintf(line, sizeof line, "%.28s [%-*.*s] %3d%%%s", bar.stage, BAR_WIDTH,
             (int)(bar.fraction * BAR_WIDTH), "########################", (int)(100 * bar.fraction),
             left);
    show_status_line(line);
}

int show_progress(void *user, const char *stage, double fraction) {
    double now = wall_seconds();
    (void)user;
    if (bar.outer_stage) {
        stage = bar.outer_stage;
        fraction = bar.from + fraction * (bar.to - bar.from);
    }
    if (strncmp(stage, bar.stage, sizeof bar.stage - 1) != 0 ||
        (fraction < bar.fraction && !bar.outer_stage)) {
        snprintf(bar.stage, sizeof bar.stage, "%s", stage);
        bar.first_fraction = bar.fraction = fraction;
        bar.first_time = now;
    }
    if (fraction > bar.fraction)
        bar.fraction = fraction;
    if (bar.next_drawing == 0)
        bar.next_drawing = now + QUIET_SECONDS;
    if (now >= bar.next_drawing) {
        bar.next_drawing = now + REDRAW_SECONDS;
        if (is_terminal(stderr))
            draw(now - bar.first_time);
    }
    return 0;
}

void show_streaming_progress(FILE *rows, const char *stage, double fraction) {
    if (is_terminal(rows))
        show_status_line("");
    else
        show_progress(NULL, stage, fraction);
}

void progress_of_trial(const char *name, size_t index, size_t count) {
    double done = index > 0 ? (double)index / (double)count : 0;
    progress_within(index > 0 ? name : NULL, done, done);
    if (index > 0)
        show_progress(NULL, name, 0);
}
