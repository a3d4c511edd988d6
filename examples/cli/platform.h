/* What differs between POSIX and Windows. Paths are UTF-8 on Windows, and bytes elsewhere. */
#ifndef PLATFORM_H
#define PLATFORM_H

#include <stdint.h>
#include <stdio.h>

typedef enum PathKind {
    PATH_ABSENT,
    PATH_FILE,
    PATH_FOLDER,
    PATH_DEVICE /* or a pipe */
} PathKind;

/* Makes the standard streams binary, and gives the arguments in the encoding of paths. */
char **start_platform(int *count, char **arguments);

PathKind path_kind(const char *path);
int same_file(const char *path, const char *other);

/* The name of the entry of the folder that ends in `ending`, or null. The caller frees it. It fails
   if there are two. */
char *find_in_folder(const char *folder, const char *ending);
#define TWO_IN_FOLDER "%s holds both %s and %s: keep one set in a folder"

/* These return null or 0 on failure, and set errno. */
FILE *open_file(const char *path, const char *mode);
int seek_file(FILE *file, int64_t offset);
int cut_file(FILE *file, int64_t size);
int lock_file(FILE *file); /* until it is closed; fails at once if another process holds it */

/* The size of a regular file, or -1. */
int64_t file_size(FILE *file);

/* A draft is a new file beside `path` that takes its place when published. Until then it is
   removed if the program exits or is interrupted. Publishing closes it. */
FILE *open_draft(const char *path);
int publish_draft(FILE *file);

int is_terminal(FILE *file);
double wall_seconds(void);

#endif
