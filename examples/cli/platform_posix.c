#define _XOPEN_SOURCE 700
#define _FILE_OFFSET_BITS 64

#include "platform.h"

#ifndef _WIN32

#include "alloc.h"
#include "text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MOST_DRAFTS 4

static struct {
    FILE *file;
    char *destination;
    char *volatile path; /* read by the signal handler */
} drafts[MOST_DRAFTS];

static void remove_drafts(void) {
    for (int i = 0; i < MOST_DRAFTS; i++)
        if (drafts[i].path)
            unlink(drafts[i].path);
}

static void stop_on_signal(int number) {
    remove_drafts();
    signal(number, SIG_DFL);
    raise(number);
}

// NOLINTNEXTLINE(readability-non-const-parameter): Windows sets the count
char **start_platform(int *count, char **arguments) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    (void)count;
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        if (signal(stops[i], stop_on_signal) == SIG_IGN)
            signal(stops[i], SIG_IGN); /* as under nohup */
    signal(SIGXFSZ, SIG_IGN);          /* so that the write fails, and is reported */
    atexit(remove_drafts);
    return arguments;
}

PathKind path_kind(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0)
        return PATH_ABSENT;
    return S_ISREG(about.st_mode) ? PATH_FILE : S_ISDIR(about.st_mode) ? PATH_FOLDER : PATH_DEVICE;
}

int same_file(const char *path, const char *other) {
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

char *find_in_folder(const char *folder, const char *ending) {
    DIR *entries = opendir(folder);
    char *name = NULL;
    if (!entries)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(entries)) != NULL;) {
        if (entry->d_name[0] == '.' || !ends_with(entry->d_name, ending))
            continue;
        if (name)
            fail(TWO_IN_FOLDER, folder, name, entry->d_name);
        name = copy_text(entry->d_name);
    }
    closedir(entries);
    return name;
}

FILE *open_file(const char *path, const char *mode) {
    return fopen(path, mode);
}

int seek_file(FILE *file, int64_t offset) {
    return fseeko(file, offset, SEEK_SET) == 0;
}

int cut_file(FILE *file, int64_t size) {
    return fflush(file) == 0 && ftruncate(fileno(file), size) == 0;
}

/* A file system without locks is no reason to refuse. */
int lock_file(FILE *file) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(fileno(file), F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

int64_t file_size(FILE *file) {
    struct stat about;
    return fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : -1;
}

static int find_draft(const FILE *file) {
    int slot = 0;
    while (slot < MOST_DRAFTS - 1 && drafts[slot].file != file)
        slot++;
    return slot;
}

/* A link keeps pointing at the file, and the file keeps its permissions. */
FILE *open_draft(const char *path) {
    int slot = find_draft(NULL);
    struct stat old;
    int exists = stat(path, &old) == 0;
    if (exists && access(path, W_OK) != 0)
        return NULL;
    char *destination = exists ? realpath(path, NULL) : NULL;
    drafts[slot].destination = destination ? destination : copy_text(path);
    drafts[slot].path = format_text("%s.%ld.part", drafts[slot].destination, (long)getpid());
    drafts[slot].file = fopen(drafts[slot].path, "wbx");
    if (!drafts[slot].file)
        drafts[slot].path[0] = '\0'; /* whatever has that name is not ours to remove */
    else if (exists)
        fchmod(fileno(drafts[slot].file), old.st_mode & 0777);
    return drafts[slot].file;
}

int publish_draft(FILE *file) {
    int slot = find_draft(file);
    char *path = drafts[slot].path;
    if (fflush(file) != 0 || (fsync(fileno(file)) != 0 && errno != EINVAL) || fclose(file) != 0 ||
        rename(path, drafts[slot].destination) != 0)
        return 0;
    drafts[slot].path = NULL;
    drafts[slot].file = NULL;
    free(path);
    free(drafts[slot].destination);
    return 1;
}

int is_terminal(FILE *file) {
    return isatty(fileno(file));
}

double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
