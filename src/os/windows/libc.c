/* Functions that take the place of msvcrt.dll's, so that Lua's io and os behave as on Linux. */
#include "os/windows/libc.h"

#undef fwrite

#include "os/windows/system.h"

#include <direct.h>
#include <errno.h>
#include <io.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A * in an argument is a query's or a filter's, and must not turn into the names of files. */
int _dowildcard = 0;

/* msvcrt's temporary files lie in the drive's root, where only administrators may write. */
char *bl_temporary_file(char name[static LUA_TMPNAMBUFSIZE]) {
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    DWORD length = GetTempPathW(MAX_PATH + 1, folder);
    if (length && length <= MAX_PATH && GetTempFileNameW(folder, L"bl", 0, path) &&
        WideCharToMultiByte(CP_UTF8, 0, path, -1, name, LUA_TMPNAMBUFSIZE, NULL, NULL))
        return name;
    errno = GetLastError() == ERROR_ACCESS_DENIED ? EACCES : ENOENT;
    return NULL;
}

FILE *tmpfile(void) {
    char name[LUA_TMPNAMBUFSIZE];
    /* T keeps it in memory where it can, and D deletes it with its last handle. */
    return bl_temporary_file(name) ? fopen(name, "w+bTD") : NULL;
}

/* Also an empty folder, a link to a folder, and a file that is marked read-only, as git's are. */
int remove(const char *_Filename) {
    if (_unlink(_Filename) == 0) return 0;
    DWORD attributes = errno == EACCES ? GetFileAttributesA(_Filename) : INVALID_FILE_ATTRIBUTES;
    if (attributes == INVALID_FILE_ATTRIBUTES) return -1;
    if (attributes & FILE_ATTRIBUTE_READONLY) _chmod(_Filename, _S_IREAD | _S_IWRITE);
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? _rmdir(_Filename) : _unlink(_Filename);
}

/* A console's stream has no buffer, and msvcrt may then write a character's bytes one by one, which
 * not every console puts together again. */
size_t bl_write_whole(const void *items, size_t size, size_t count, FILE *stream);
size_t bl_write_whole(const void *items, size_t size, size_t count, FILE *stream) {
    bool is_shown = (stream == stdout || stream == stderr) && _isatty(_fileno(stream));
    if (!is_shown || size != 1 || count > INT_MAX) return fwrite(items, size, count, stream);
    return fflush(stream) == 0 && _write(_fileno(stream), items, (unsigned)count) >= 0 ? count : 0;
}

/* msvcrt finds no folder whose name ends in a separator, and that is how shells complete it. */
int _stat64(const char *_Name, struct _stat64 *_Stat) {
    wchar_t *path = bl_widen(_Name);
    if (!path) return -1;
    int status = _wstat64(path, _Stat);
    for (size_t length = wcslen(path); status && length > 1 && wcschr(L"/\\", path[--length]);) {
        path[length] = L'\0';
        status = _wstat64(path, _Stat);
    }
    free(path);
    return status;
}

/* msvcrt's search for the shell leaves errno set, and Lua reports that instead of the status. */
int system(const char *_Command) {
    wchar_t *line = _Command ? bl_widen(_Command) : NULL;
    int status = _Command && !line ? -1 : _wsystem(line);
    free(line);
    if (status != -1) errno = 0;
    return status;
}
