#include "record/etw.h"

#include <string.h>
#include <windows.h>

#include <evntcons.h>
#include <evntrace.h>

/* Older mingw headers lack these, and EVENT_FILTER_EVENT_ID below. */
#define FILTER_BY_EVENT_ID 0x80000200U
#define IGNORE_KEYWORD_0 0x10U

typedef struct {
    BOOLEAN filter_in;
    UCHAR reserved;
    USHORT count, ids[BL_ETW_MOST_IDS];
} id_filter;

enum { PERFORMANCE_COUNTER = 1, LONGEST_NAME = 1024, PROVIDER_TIMEOUT_MS = 2000 };

/* The names must follow the structure, in this order. */
typedef struct {
    EVENT_TRACE_PROPERTIES head;
    WCHAR name[LONGEST_NAME], path[LONGEST_NAME];
} properties;

static void prepare(properties *p) {
    memset(p, 0, sizeof *p);
    p->head.Wnode.BufferSize = sizeof *p;
    p->head.Wnode.Flags = WNODE_FLAG_TRACED_GUID;
    p->head.LoggerNameOffset = offsetof(properties, name);
    p->head.LogFileNameOffset = offsetof(properties, path);
}

static bool widen(const char *text, WCHAR wide[static LONGEST_NAME]) {
    return MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, LONGEST_NAME);
}

bool bl_etw_open(bl_etw *etw, const char *library, bl_error *error) {
    WCHAR wide[LONGEST_NAME];
    HMODULE module =
        widen(library, wide) ? LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32) : NULL;
    if (!module) return bl_fail(error, "cannot load %s (error %lu)", library, GetLastError());
    *etw = (bl_etw){(void (*)(void))GetProcAddress(module, "StartTraceW"),
                    (void (*)(void))GetProcAddress(module, "EnableTraceEx2"),
                    (void (*)(void))GetProcAddress(module, "ControlTraceW")};
    return (etw->start && etw->enable && etw->control) ||
           bl_fail(error, "%s lacks the tracing functions", library);
}

/* With no GUID given, Windows makes one for the session. It also copies in the name. */
uint32_t bl_etw_start(const bl_etw *etw, const bl_etw_session *session, uint64_t *handle) {
    WCHAR name[LONGEST_NAME];
    properties p;
    prepare(&p);
    if (!widen(session->name, name) || !widen(session->path, p.path)) return ERROR_BAD_PATHNAME;
    p.head.Wnode.ClientContext = PERFORMANCE_COUNTER;
    p.head.LogFileMode = EVENT_TRACE_FILE_MODE_SEQUENTIAL;
    p.head.BufferSize = session->buffer_kib;
    p.head.MinimumBuffers = session->fewest_buffers;
    p.head.MaximumBuffers = session->most_buffers;
    return ((__typeof__(&StartTraceW))etw->start)(handle, name, &p.head);
}

/* A time-out makes the call wait for the provider, so that a request for its state comes after it
 * is enabled. A process that is slow to answer, as a suspended one is, does not undo the rest. */
uint32_t bl_etw_enable(const bl_etw *etw, uint64_t handle, const bl_etw_provider *provider) {
    id_filter filter = {.filter_in = TRUE, .count = (USHORT)provider->id_count};
    memcpy(filter.ids, provider->ids, sizeof filter.ids);
    EVENT_FILTER_DESCRIPTOR descriptor = {
        .Ptr = (ULONGLONG)(uintptr_t)&filter,
        .Size = (ULONG)(offsetof(id_filter, ids) + provider->id_count * sizeof *filter.ids),
        .Type = FILTER_BY_EVENT_ID,
    };
    ENABLE_TRACE_PARAMETERS parameters = {
        .Version = ENABLE_TRACE_PARAMETERS_VERSION_2,
        .EnableProperty = IGNORE_KEYWORD_0,
        .EnableFilterDesc = &descriptor,
        .FilterDescCount = 1,
    };
    GUID guid;
    memcpy(&guid, provider->guid, sizeof guid);
    ULONG request = provider->captures_state ? EVENT_CONTROL_CODE_CAPTURE_STATE
                                             : EVENT_CONTROL_CODE_ENABLE_PROVIDER;
    ULONG status = ((__typeof__(&EnableTraceEx2))etw->enable)(handle, &guid, request,
                                                              provider->level, provider->keywords,
                                                              0, PROVIDER_TIMEOUT_MS, &parameters);
    return status == ERROR_TIMEOUT ? ERROR_SUCCESS : status;
}

uint32_t bl_etw_stop(const bl_etw *etw, const char *name) {
    WCHAR wide[LONGEST_NAME];
    properties p;
    prepare(&p);
    if (!widen(name, wide)) return ERROR_INVALID_PARAMETER;
    ULONG status =
        ((__typeof__(&ControlTraceW))etw->control)(0, wide, &p.head, EVENT_TRACE_CONTROL_STOP);
    /* The first means that it has stopped, and the second that it is stopping. */
    return status == ERROR_MORE_DATA || status == ERROR_ACTIVE_CONNECTIONS ? ERROR_SUCCESS : status;
}
