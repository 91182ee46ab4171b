/* Controlling a session of Event Tracing for Windows. Each call returns a Windows error code, which
 * is 0 for success. */
#ifndef BL_RECORD_ETW_H
#define BL_RECORD_ETW_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* The system's three functions. They come from a library that is named at run time, so that tests
 * can substitute a fake. */
typedef struct {
    void (*start)(void), (*enable)(void), (*control)(void);
} bl_etw;

/* Fails on any other system. */
bool bl_etw_open(bl_etw *etw, const char *library, bl_error *error);

/* A session that writes a sequential file, timed by the performance counter. */
typedef struct {
    const char *name, *path;
    uint32_t buffer_kib, fewest_buffers, most_buffers;
} bl_etw_session;

uint32_t bl_etw_start(const bl_etw *etw, const bl_etw_session *session, uint64_t *handle);

enum { BL_ETW_MOST_IDS = 64 };

typedef struct {
    uint8_t guid[16]; /* as it lies in memory */
    uint8_t level;
    uint64_t keywords;
    uint16_t ids[BL_ETW_MOST_IDS]; /* the only events to keep */
    size_t id_count;
    bool captures_state; /* asks an enabled provider to report what already exists */
} bl_etw_provider;

uint32_t bl_etw_enable(const bl_etw *etw, uint64_t handle, const bl_etw_provider *provider);

uint32_t bl_etw_stop(const bl_etw *etw, const char *name);

#endif
