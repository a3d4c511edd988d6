/* A progress bar with the time left, shown when standard error is a terminal. */
#ifndef PROGRESS_H
#define PROGRESS_H

#include <stdio.h>

/* The callback for a gospa_context. The program's own loops call it too, with a null user. */
int show_progress(void *user, const char *stage, double fraction);

/* Makes the library's reports that follow fill only `from` to `to` of a stage of the program's own,
   such as one block of a matrix. A null stage ends that. */
void progress_within(const char *stage, double from, double to);

/* For a command that writes rows as it goes: the bar makes way if they go to the terminal too. */
void show_streaming_progress(FILE *rows, const char *stage, double fraction);

/* The first of several trials shows the library's stages, as it solves nearly all the distances.
   The rest share one bar. A null name ends them. */
void progress_of_trial(const char *name, size_t index, size_t count);

#endif
