/* Functions that take the place of msvcrt.dll's, so that Lua's io and os behave as on Linux. */
#include "os/windows/libc.h"

#include "os/windows/system.h"

#include <direct.h>
#include <errno.h>
#include <io.h>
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

/* msvcrt's search for the shell leaves errno set, and Lua reports that instead of the status. */
int system(const char *_Command) {
    wchar_t *line = _Command ? bl_widen(_Command) : NULL;
    int status = _Command && !line ? -1 : _wsystem(line);
    free(line);
    if (status != -1) errno = 0;
    return status;
}
