#include "os/stamp.h"

#include "os/windows/system.h"

#include <stdlib.h>

static int64_t since_1970(LARGE_INTEGER time) {
    return (int64_t)(((uint64_t)time.QuadPart - 116444736000000000) * 100);
}

bl_stamp bl_stamp_of(const char *path) {
    wchar_t *wide = bl_widen(path);
    HANDLE file = CreateFileW(wide ? wide : L"", FILE_READ_ATTRIBUTES,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    free(wide);
    if (file == INVALID_HANDLE_VALUE) return (bl_stamp){0};
    bl_stamp stamp = {.is_there = 1};
    BY_HANDLE_FILE_INFORMATION about;
    FILE_BASIC_INFO times;
    if (GetFileInformationByHandle(file, &about) &&
        !(about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) &&
        GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times)) {
        stamp.id = (int64_t)((uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow);
        stamp.size = (int64_t)((uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow);
        stamp.written_ns = since_1970(times.LastWriteTime);
        stamp.changed_ns = since_1970(times.ChangeTime);
    }
    CloseHandle(file);
    return stamp;
}
