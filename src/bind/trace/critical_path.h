#ifndef BL_BIND_TRACE_CRITICAL_PATH_H
#define BL_BIND_TRACE_CRITICAL_PATH_H

#include "bind/module.h"
#include "trace/trace.h"

/* Pushes an object that finds critical paths, as the Lua table at `options` says. Returns 1. */
int bl_push_paths(lua_State *L, const bl_trace *trace, int options);

#endif
