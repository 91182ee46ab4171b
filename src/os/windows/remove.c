#include "os/cleanup.h"

#include "os/windows/system.h"

#include <wchar.h>

enum { LONGEST_PATH = 4096 };

/* The path grows in place, by the name of each thing in a folder. */
static void remove_at(wchar_t path[LONGEST_PATH]) {
    DWORD attributes = GetFileAttributesW(path);
    if (attributes == INVALID_FILE_ATTRIBUTES) return;
    if (attributes & FILE_ATTRIBUTE_READONLY) SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
    size_t length = wcslen(path);
    if (DeleteFileW(path) || RemoveDirectoryW(path) || attributes & FILE_ATTRIBUTE_REPARSE_POINT ||
        length + 1 + MAX_PATH > LONGEST_PATH)
        return;
    wcscpy(path + length, L"\\*");
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(path, &entry);
    if (search == INVALID_HANDLE_VALUE) return;
    do {
        wcscpy(path + length + 1, entry.cFileName);
        if (wcscmp(entry.cFileName, L".") != 0 && wcscmp(entry.cFileName, L"..") != 0)
            remove_at(path);
    } while (FindNextFileW(search, &entry));
    FindClose(search);
    path[length] = L'\0';
    RemoveDirectoryW(path);
}

void bl_remove_tree(const char *path) {
    wchar_t wide[LONGEST_PATH];
    if (MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, LONGEST_PATH)) remove_at(wide);
}
