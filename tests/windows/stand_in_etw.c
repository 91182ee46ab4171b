/* The three ETW functions, which log their arguments as Microsoft's documentation lays them out. */
#define _WMI_SOURCE_
#include "stand_in.h"

#include <evntcons.h>
#include <evntrace.h>

enum { HANDLE_GIVEN = 0x1234 };

/* The two names must have their room inside the block, and in this order. */
static bool is_well_formed(const EVENT_TRACE_PROPERTIES *p, const WCHAR *name) {
    return p->Wnode.Flags == WNODE_FLAG_TRACED_GUID && p->LoggerNameOffset >= sizeof *p &&
           p->LogFileNameOffset >= p->LoggerNameOffset + 2 * wcslen(name) + 2 &&
           p->Wnode.BufferSize >= p->LogFileNameOffset + 2 * 1024;
}

ULONG WMIAPI StartTraceW(PTRACEHANDLE handle, LPCWSTR name, PEVENT_TRACE_PROPERTIES p) {
    if (!is_well_formed(p, name)) return ERROR_BAD_LENGTH;
    const WCHAR *path = (const WCHAR *)((const char *)p + p->LogFileNameOffset);
    WCHAR line[2048];
    swprintf(line, ARRAYSIZE(line), L"start %ls %ls clock=%lu mode=%lu buffers=%lux%lu-%lu", name,
             path, p->Wnode.ClientContext, p->LogFileMode, p->BufferSize, p->MinimumBuffers,
             p->MaximumBuffers);
    if (!log_call(line)) return ERROR_NO_SYSTEM_RESOURCES;
    if (is_running(name)) return ERROR_ALREADY_EXISTS;
    if (!hand_out(L"graphics.etl", path)) return ERROR_BAD_PATHNAME;
    begin_session(name);
    *handle = HANDLE_GIVEN;
    return ERROR_SUCCESS;
}

ULONG WMIAPI EnableTraceEx2(TRACEHANDLE handle, LPCGUID guid, ULONG code, UCHAR level,
                            ULONGLONG any, ULONGLONG all, ULONG timeout,
                            PENABLE_TRACE_PARAMETERS p) {
    (void)timeout;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the descriptor holds it as an integer
    const USHORT *filter = (const USHORT *)(uintptr_t)p->EnableFilterDesc->Ptr;
    if (handle != HANDLE_GIVEN || all || p->Version != 2 || p->EnableProperty != 0x10 ||
        p->FilterDescCount != 1 || p->EnableFilterDesc->Type != 0x80000200 || filter[0] != 1 ||
        p->EnableFilterDesc->Size != 4U + 2U * filter[1])
        return ERROR_INVALID_PARAMETER;
    WCHAR line[1024];
    int used = swprintf(line, ARRAYSIZE(line), L"%ls %08lx-%04x-..%02x level=%d keywords=%llx",
                        code == EVENT_CONTROL_CODE_CAPTURE_STATE ? L"state" : L"enable",
                        guid->Data1, guid->Data2, guid->Data4[7], level, any);
    for (int i = 0; i < filter[1]; i++)
        used += swprintf(line + used, ARRAYSIZE(line) - (size_t)used, L" %d", filter[2 + i]);
    return log_call(line) ? ERROR_SUCCESS : ERROR_ACCESS_DENIED;
}

ULONG WMIAPI ControlTraceW(TRACEHANDLE handle, LPCWSTR name, PEVENT_TRACE_PROPERTIES p,
                           ULONG code) {
    if (handle || code != EVENT_TRACE_CONTROL_STOP || !is_well_formed(p, name))
        return ERROR_INVALID_PARAMETER;
    WCHAR line[1024];
    swprintf(line, ARRAYSIZE(line), L"stop %ls", name);
    if (!log_call(line)) return ERROR_ACCESS_DENIED;
    return end_session(name) ? ERROR_SUCCESS : ERROR_WMI_INSTANCE_NOT_FOUND;
}
