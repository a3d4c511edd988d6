/* A progress bar with the time left, shown when standard error is a terminal. */
#ifndef PROGRESS_H
#define PROGRESS_H

/* The callback for a gospa_context. The program's own loops call it too, with a null user. */
int show_progress(void *user, const char *stage, double fraction);

/* Makes the library's reports that follow fill only `from` to `to` of a stage of the program's own,
   such as one block of a matrix. A null stage ends that. */
void progress_within(const char *stage, double from, double to);

#endif
