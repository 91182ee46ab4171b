/* The part of benchlab.core.recorder that only Linux has. */
#define _GNU_SOURCE
#include "bind/recorder/binding.h"

#include "record/linux/late.h"
#include "record/linux/priority.h"
#include "record/linux/user.h"
#include "record/linux/waits.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define RECORDING "benchlab.recording"

static int program_in_memory(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 1, &size);
    int file = memfd_create("benchlab-recorder", MFD_CLOEXEC);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size)
        return bl_push_message(L, strerror(errno));
    lua_pushfstring(L, "/proc/self/fd/%d", file);
    return 1;
}

static int become(lua_State *L) {
    bl_error error;
    lua_pushboolean(L, true);
    return bl_user_become((uid_t)luaL_checkinteger(L, 1), (gid_t)luaL_checkinteger(L, 2),
                          lua_type(L, 3) == LUA_TSTRING ? lua_tostring(L, 3) : NULL,
                          lua_type(L, 4) == LUA_TSTRING ? lua_tostring(L, 4) : NULL, &error)
               ? 1
               : bl_push_failure(L, &error);
}

static int pass_signals_to(lua_State *L) {
    bl_user_pass_signals((pid_t)luaL_optinteger(L, 1, 0));
    return 0;
}

static int run_when_idle(lua_State *L) {
    bl_run_when_idle((pid_t)luaL_optinteger(L, 1, 0));
    return 0;
}

static int await_late_frame(lua_State *L) {
    const luaL_Stream *log = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    lua_Integer room = luaL_checkinteger(L, 2);
    luaL_argcheck(L, log->closef && room > 0, 1, "no open log");
    bl_await_late_frame(fileno(log->f), (uint64_t)room, luaL_checkinteger(L, 3),
                        luaL_checkinteger(L, 4), luaL_checkinteger(L, 5));
    return 0;
}

static int clip_requested(lua_State *L) {
    lua_pushboolean(L, bl_user_wants_clip());
    return 1;
}

static int new_recording(lua_State *L) {
    static const char *const uses[] = {"plain", "copy", "switch", "wait", NULL};
    const bl_channel *channel = luaL_checkudata(L, 1, "benchlab.channel");
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 3);
    bl_recording *recording = lua_newuserdatauv(L, sizeof *recording, 1);
    *recording = (bl_recording){channel, .makes_clips = lua_toboolean(L, 3)};
    luaL_setmetatable(L, RECORDING);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
        uint32_t use = (uint32_t)luaL_checkoption(L, -1, NULL, uses);
        if (use && !bl_map_set(&recording->uses, (uint64_t)lua_tointeger(L, -2), 0, use))
            return luaL_error(L, "out of memory");
    }
    return 1;
}

static int start(lua_State *L) {
    bl_recording *recording = luaL_checkudata(L, 1, RECORDING);
    luaL_argcheck(L, !recording->is_running, 1, "it has been started");
    bl_error error;
    return bl_recording_start(recording, &error) ? 0 : luaL_error(L, "%s", error.message);
}

static int write_file(lua_State *L) {
    enum { FILE_HEADER = 104 };
    bl_recording *recording = luaL_checkudata(L, 1, RECORDING);
    size_t head_size, trailer_size;
    const char *path = luaL_checkstring(L, 2), *head = luaL_checklstring(L, 3, &head_size),
               *trailer = luaL_checklstring(L, 4, &trailer_size);
    lua_Integer from = luaL_optinteger(L, 5, 0);
    luaL_argcheck(L, !bl_recording_get_state(recording).is_writing, 1, "it is writing another");
    luaL_argcheck(L, head_size >= FILE_HEADER, 3, "too short");
    bl_perf_writer writer;
    bl_error error;
    if (!bl_writer_open(&writer, path, head, head_size, trailer, trailer_size, &error))
        return bl_push_failure(L, &error);
    bl_recording_write(recording, &writer, from);
    lua_pushboolean(L, true);
    return 1;
}

static int end_clip(lua_State *L) {
    bl_recording_end_clip(luaL_checkudata(L, 1, RECORDING), luaL_checkinteger(L, 2),
                          lua_toboolean(L, 3));
    return 0;
}

static int get_state(lua_State *L) {
    bl_recording_state state = bl_recording_get_state(luaL_checkudata(L, 1, RECORDING));
    lua_createtable(L, 0, 7);
    bl_set_boolean(L, "has_begun", state.has_begun);
    bl_set_boolean(L, "has_ended", state.has_ended);
    bl_set_boolean(L, "is_writing", state.is_writing);
    bl_set_integer(L, "from", state.from);
    bl_set_integer(L, "to", state.until);
    bl_set_integer(L, "bytes", (lua_Integer)state.bytes);
    bl_set_string(L, "problem", *state.problem.message ? state.problem.message : NULL);
    return 1;
}

static int copy_wait(lua_State *L) {
    bl_unwinder **unwinder = luaL_testudata(L, 5, "benchlab.unwinder");
    lua_pushboolean(
        L, bl_copy_wait(luaL_checkudata(L, 1, RECORDING), (uint32_t)luaL_checkinteger(L, 2),
                        (uint32_t)luaL_checkinteger(L, 3), (uint64_t)luaL_optinteger(L, 4, 0),
                        unwinder ? *unwinder : NULL));
    return 1;
}

static int stop(lua_State *L) {
    bl_recording_stop(luaL_checkudata(L, 1, RECORDING));
    return 0;
}

void bl_bind_own_recorder(lua_State *L) {
    static const luaL_Reg methods[] = {{"start", start},         {"write", write_file},
                                       {"end_clip", end_clip},   {"state", get_state},
                                       {"copy_wait", copy_wait}, {"stop", stop},
                                       {"__gc", stop},           {0}};
    bl_define_class(L, RECORDING, methods);
    lua_pop(L, 1);
    static const luaL_Reg functions[] = {
        {"program_in_memory", program_in_memory}, {"become", become},
        {"pass_signals_to", pass_signals_to},     {"clip_requested", clip_requested},
        {"new_recording", new_recording},         {"run_when_idle", run_when_idle},
        {"await_late_frame", await_late_frame},   {0}};
    luaL_setfuncs(L, functions, 0);
}
