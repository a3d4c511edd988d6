#include "platform.h"

#ifdef _WIN32

#include "alloc.h"

#include <windows.h>

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <string.h>

#ifdef _MSC_VER
#pragma comment(lib, "shell32")
#endif

#define MOST_DRAFTS 4

static struct {
    FILE *file;
    wchar_t *destination;
    wchar_t *volatile path; /* read by the thread that handles Ctrl-C */
} drafts[MOST_DRAFTS];

static wchar_t *widen(const char *text) {
    int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = allocate((size_t)length + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
    return wide;
}

static char *narrow(const wchar_t *wide) {
    int length = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = allocate((size_t)length + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, length, NULL, NULL);
    return text;
}

static int fail_with_errno(void) {
    DWORD cause = GetLastError();
    errno = cause == ERROR_PATH_NOT_FOUND ? ENOENT : cause == ERROR_DISK_FULL ? ENOSPC : EACCES;
    return 0;
}

static void remove_drafts(void) {
    for (int i = 0; i < MOST_DRAFTS; i++)
        if (drafts[i].path)
            DeleteFileW(drafts[i].path);
}

static BOOL WINAPI stop_on_signal(DWORD event) {
    (void)event;
    remove_drafts();
    return FALSE; /* the default handler ends the process */
}

char **start_platform(int *count, char **arguments) {
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), count);
    if (!wide)
        fail("the command line cannot be read");
    arguments = allocate((size_t)*count + 1, sizeof *arguments);
    for (int i = 0; i < *count; i++)
        arguments[i] = narrow(wide[i]);
    LocalFree(wide);
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    SetConsoleOutputCP(CP_UTF8);
    SetConsoleCtrlHandler(stop_on_signal, TRUE);
    atexit(remove_drafts);
    return arguments;
}

/* The path's kind and, for a file, its identity. */
static PathKind examine(const char *path, BY_HANDLE_FILE_INFORMATION *about) {
    wchar_t *wide = widen(path);
    HANDLE handle = CreateFileW(wide, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    PathKind kind = PATH_DEVICE;
    free(wide);
    if (handle == INVALID_HANDLE_VALUE)
        return PATH_ABSENT;
    if (GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, about))
        kind = about->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? PATH_FOLDER : PATH_FILE;
    CloseHandle(handle);
    return kind;
}

PathKind path_kind(const char *path) {
    BY_HANDLE_FILE_INFORMATION about;
    return examine(path, &about);
}

int same_file(const char *path, const char *other) {
    BY_HANDLE_FILE_INFORMATION a, b;
    return examine(path, &a) == PATH_FILE && examine(other, &b) == PATH_FILE &&
           a.dwVolumeSerialNumber == b.dwVolumeSerialNumber &&
           a.nFileIndexHigh == b.nFileIndexHigh && a.nFileIndexLow == b.nFileIndexLow;
}

char *find_in_folder(const char *folder, const char *ending) {
    char *pattern = format_text("%s/*%s", folder, ending), *name = NULL;
    wchar_t *wide = widen(pattern);
    WIN32_FIND_DATAW entry;
    HANDLE entries = FindFirstFileW(wide, &entry);
    free(pattern);
    free(wide);
    if (entries == INVALID_HANDLE_VALUE)
        return NULL;
    do {
        if (entry.cFileName[0] == L'.')
            continue;
        if (name)
            fail(TWO_IN_FOLDER, folder, name, narrow(entry.cFileName));
        name = narrow(entry.cFileName);
    } while (FindNextFileW(entries, &entry));
    FindClose(entries);
    return name;
}

FILE *open_file(const char *path, const char *mode) {
    wchar_t *wide_path = widen(path), *wide_mode = widen(mode);
    FILE *file = _wfopen(wide_path, wide_mode);
    free(wide_path);
    free(wide_mode);
    return file;
}

static HANDLE handle_of(FILE *file) {
    return (HANDLE)_get_osfhandle(_fileno(file));
}

int seek_file(FILE *file, int64_t offset) {
    return _fseeki64(file, offset, SEEK_SET) == 0;
}

int cut_file(FILE *file, int64_t size) {
    return fflush(file) == 0 && _chsize_s(_fileno(file), size) == 0;
}

/* Locks a byte far past the end, since a lock on Windows also bars readers. */
int lock_file(FILE *file) {
    return LockFile(handle_of(file), 0, MAXLONG, 1, 0) || fail_with_errno();
}

int64_t file_size(FILE *file) {
    return GetFileType(handle_of(file)) == FILE_TYPE_DISK ? _filelengthi64(_fileno(file)) : -1;
}

static int find_draft(const FILE *file) {
    int slot = 0;
    while (slot < MOST_DRAFTS - 1 && drafts[slot].file != file)
        slot++;
    return slot;
}

/* FILE_SHARE_DELETE lets Ctrl-C remove the draft while it is open. */
FILE *open_draft(const char *path) {
    int slot = find_draft(NULL);
    char *name = format_text("%s.%lu.part", path, GetCurrentProcessId());
    wchar_t *wide = widen(name);
    free(name);
    HANDLE handle = CreateFileW(wide, GENERIC_WRITE, FILE_SHARE_DELETE, NULL, CREATE_NEW,
                                FILE_ATTRIBUTE_NORMAL, NULL);
    if (handle == INVALID_HANDLE_VALUE) {
        fail_with_errno();
        free(wide);
        return NULL;
    }
    drafts[slot].path = wide;
    drafts[slot].destination = widen(path);
    drafts[slot].file = _fdopen(_open_osfhandle((intptr_t)handle, _O_WRONLY | _O_BINARY), "wb");
    return drafts[slot].file;
}

int publish_draft(FILE *file) {
    int slot = find_draft(file);
    wchar_t *path = drafts[slot].path;
    if (fflush(file) != 0 || _commit(_fileno(file)) != 0 || fclose(file) != 0)
        return 0;
    if (!MoveFileExW(path, drafts[slot].destination, MOVEFILE_REPLACE_EXISTING))
        return fail_with_errno();
    drafts[slot].path = NULL;
    drafts[slot].file = NULL;
    free(path);
    free(drafts[slot].destination);
    return 1;
}

int is_terminal(FILE *file) {
    DWORD mode;
    return GetConsoleMode(handle_of(file), &mode) != 0;
}

double wall_seconds(void) {
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    return (double)now.QuadPart / (double)frequency.QuadPart;
}

#endif
