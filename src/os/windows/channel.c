/* A named pipe, since an anonymous one runs one way and cannot be waited on. */
#include "os/channel.h"

#include "os/clock.h"
#include "os/process.h"
#include "os/windows/system.h"

#include <stdlib.h>

enum { PIPE_BYTES = 64 << 10, LONGEST_NAME = 80 };

bool bl_channel_open(bl_channel *ours, FILE **theirs, bl_error *error) {
    static unsigned opened;
    wchar_t name[LONGEST_NAME];
    swprintf(name, LONGEST_NAME, L"\\\\.\\pipe\\benchlab-%lx-%x-%llx", GetCurrentProcessId(),
             opened++, bl_clock_now());
    /* There is one instance, so if anyone else made or took it first, one of these calls fails. */
    HANDLE server = CreateNamedPipeW(
        name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    HANDLE client = server == INVALID_HANDLE_VALUE ? server
                                                   : CreateFileW(name, GENERIC_READ | GENERIC_WRITE,
                                                                 0, NULL, OPEN_EXISTING, 0, NULL);
    *theirs = client == INVALID_HANDLE_VALUE ? NULL : bl_handle_stream(client, "rb");
    if (!*theirs) {
        bl_error_set(error, "cannot open a channel to a worker: %s",
                     bl_system_message(GetLastError()));
        if (server != INVALID_HANDLE_VALUE) CloseHandle(server);
        return false;
    }
    ours->handle = (intptr_t)server;
    return true;
}

/* What kills a worker with its parent is the job that the parent started it in. */
bool bl_channel_adopt(bl_channel *channel, bl_error *error) {
    HANDLE input = bl_stream_handle(stdin), self = GetCurrentProcess(), copy;
    if (!input || GetFileType(input) != FILE_TYPE_PIPE)
        return bl_fail(error, "only benchlab itself starts workers");
    if (!DuplicateHandle(self, input, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS) ||
        !freopen(bl_null_device, "rb", stdin))
        return bl_fail(error, "%s", bl_system_message(GetLastError()));
    channel->handle = (intptr_t)copy;
    /* A crash must end the worker, and not leave it waiting behind a dialog. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    return true;
}

/* One request is under way at a time, so one event serves them all. */
static OVERLAPPED new_request(void) {
    static HANDLE finished;
    if (!finished) finished = CreateEventW(NULL, TRUE, FALSE, NULL);
    return (OVERLAPPED){.hEvent = finished};
}

/* Our end is asynchronous and the worker's is not; this serves both. */
static bool transfer(const bl_channel *channel, char *bytes, size_t size, bool is_write) {
    HANDLE pipe = bl_handle(channel->handle);
    for (DWORD moved = 0; size; bytes += moved, size -= moved) {
        OVERLAPPED request = new_request();
        DWORD part = size < PIPE_BYTES ? (DWORD)size : PIPE_BYTES;
        bool is_done = is_write ? WriteFile(pipe, bytes, part, NULL, &request)
                                : ReadFile(pipe, bytes, part, NULL, &request);
        if ((!is_done && GetLastError() != ERROR_IO_PENDING) ||
            !GetOverlappedResult(pipe, &request, &moved, TRUE))
            return false;
    }
    return true;
}

bool bl_channel_write(const bl_channel *channel, const void *bytes, size_t size) {
    return transfer(channel, (char *)bytes, size, true);
}

bool bl_channel_read(const bl_channel *channel, void *bytes, size_t size) {
    return transfer(channel, bytes, size, false);
}

/* A read of no bytes finishes when there are some, and takes none. */
bool bl_channel_wait(const bl_channel *channel, int64_t timeout_ns) {
    HANDLE pipe = bl_handle(channel->handle);
    OVERLAPPED request = new_request();
    char nothing;
    DWORD moved;
    if (ReadFile(pipe, &nothing, 0, NULL, &request) || GetLastError() != ERROR_IO_PENDING)
        return true;
    if (!bl_wait(request.hEvent, timeout_ns)) CancelIoEx(pipe, &request);
    return GetOverlappedResult(pipe, &request, &moved, TRUE) ||
           GetLastError() != ERROR_OPERATION_ABORTED;
}

void bl_channel_close(bl_channel *channel) {
    CloseHandle(bl_handle(channel->handle));
}
