/* Linux has no such sessions, so bl_etw_open fails and the rest is never called. */
#include "record/etw.h"

enum { NOT_SUPPORTED = 50 };

bool bl_etw_open(bl_etw *etw, const char *library, bl_error *error) {
    (void)etw, (void)library;
    return bl_fail(error, "only Windows has ETW sessions");
}

// NOLINTNEXTLINE(readability-non-const-parameter): Windows writes to it
uint32_t bl_etw_start(const bl_etw *etw, const bl_etw_session *session, uint64_t *handle) {
    (void)etw, (void)session, (void)handle;
    return NOT_SUPPORTED;
}

uint32_t bl_etw_enable(const bl_etw *etw, uint64_t handle, const bl_etw_provider *provider) {
    (void)etw, (void)handle, (void)provider;
    return NOT_SUPPORTED;
}

uint32_t bl_etw_stop(const bl_etw *etw, const char *name) {
    (void)etw, (void)name;
    return NOT_SUPPORTED;
}
