/* The part of benchlab.core.recorder that only Windows has: sessions of Event Tracing for Windows,
 * whose methods return Windows' error codes, and what a watch needs to know of processes and keys.
 */
#include "bind/recorder/binding.h"
#include "os/windows/system.h"
#include "record/windows/hotkey.h"
#include "record/windows/live.h"
#include "record/windows/present.h"

#include <tlhelp32.h>

#define ETW "benchlab.etw"
#define CONSUMER "benchlab.etw.consumer"

static int open_etw(lua_State *L) {
    const char *library = luaL_checkstring(L, 1);
    bl_error error;
    return bl_etw_open(bl_push_object(L, sizeof(bl_etw), ETW), library, &error)
               ? 1
               : bl_push_failure(L, &error);
}

/* Leaves the field on the stack, which keeps it alive. */
static const char *get_string(lua_State *L, int index, const char *key) {
    lua_getfield(L, index, key);
    return luaL_optstring(L, -1, NULL);
}

static void check_guid(lua_State *L, int index, uint8_t guid[static 16]) {
    size_t length;
    const char *bytes = luaL_checklstring(L, index, &length);
    luaL_argcheck(L, length == 16, index, "a GUID is 16 bytes");
    memcpy(guid, bytes, length);
}

static int start(lua_State *L) {
    luaL_checktype(L, 4, LUA_TTABLE);
    bl_etw_session session = {
        .name = luaL_checkstring(L, 2),
        .path = get_string(L, 4, "path"),
        .mode = (uint32_t)bl_get_integer(L, 4, "mode", 0),
        .buffer_kib = (uint32_t)bl_get_integer(L, 4, "buffer_kib", 0),
        .fewest_buffers = (uint32_t)bl_get_integer(L, 4, "fewest_buffers", 0),
        .most_buffers = (uint32_t)bl_get_integer(L, 4, "most_buffers", 0),
        .most_mib = (uint32_t)bl_get_integer(L, 4, "most_mib", 0),
    };
    check_guid(L, 3, session.guid);
    uint64_t handle = 0;
    lua_pushinteger(L, bl_etw_start(luaL_checkudata(L, 1, ETW), &session, &handle));
    lua_pushinteger(L, (lua_Integer)handle);
    return 2;
}

static int set(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 4, &size);
    lua_pushinteger(L, bl_etw_set(luaL_checkudata(L, 1, ETW), (uint64_t)luaL_checkinteger(L, 2),
                                  (int)luaL_checkinteger(L, 3), bytes, size));
    return 1;
}

static int enable(lua_State *L) {
    luaL_checktype(L, 4, LUA_TTABLE);
    bl_etw_provider provider = {.level = (uint8_t)bl_get_integer(L, 4, "level", 0),
                                .any_keywords = (uint64_t)bl_get_integer(L, 4, "keywords", 0),
                                .all_keywords = (uint64_t)bl_get_integer(L, 4, "all_keywords", 0),
                                .captures_state = lua_toboolean(L, 5)};
    check_guid(L, 3, provider.guid);
    if (lua_getfield(L, 4, "ids") == LUA_TTABLE) provider.id_count = lua_rawlen(L, -1);
    luaL_argcheck(L, provider.id_count <= BL_ETW_MOST_IDS, 4, "over 64 ids");
    for (size_t i = 0; i < provider.id_count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        provider.ids[i] = (uint16_t)lua_tointeger(L, -1);
    }
    uint64_t handle = (uint64_t)luaL_checkinteger(L, 2);
    lua_pushinteger(L, bl_etw_enable(luaL_checkudata(L, 1, ETW), handle, &provider));
    return 1;
}

static int control(lua_State *L) {
    static const char *const codes[] = {"query", "stop", "update", "flush", NULL};
    lua_pushinteger(L, bl_etw_control(luaL_checkudata(L, 1, ETW), luaL_checkstring(L, 2),
                                      (uint32_t)luaL_checkoption(L, 3, NULL, codes),
                                      luaL_optstring(L, 4, NULL)));
    return 1;
}

typedef struct {
    bl_live live;
    bl_live_presents taken;
} consumer;

static int consume(lua_State *L) {
    const bl_etw *etw = luaL_checkudata(L, 1, ETW);
    const char *name = luaL_checkstring(L, 2);
    consumer *c = bl_push_object(L, sizeof *c, CONSUMER);
    lua_pushinteger(L, bl_live_open(&c->live, etw, name));
    lua_insert(L, -2);
    return 2;
}

static int take(lua_State *L) {
    consumer *c = luaL_checkudata(L, 1, CONSUMER);
    c->taken.count = 0;
    uint64_t lost = bl_live_take(&c->live, luaL_checkinteger(L, 2), &c->taken);
    lua_pushlstring(L, (const char *)c->taken.items, c->taken.count * sizeof *c->taken.items);
    lua_pushinteger(L, (lua_Integer)lost);
    return 2;
}

static int close_consumer(lua_State *L) {
    consumer *c = luaL_checkudata(L, 1, CONSUMER);
    bl_live_close(&c->live);
    bl_array_free(&c->taken);
    return 0;
}

static int allow_sampling(lua_State *L) {
    (void)L;
    bl_etw_allow_sampling();
    return 0;
}

static int device_of(lua_State *L) {
    char device[3 * MAX_PATH];
    bool exists = QueryDosDeviceA(luaL_checkstring(L, 1), device, sizeof device);
    lua_pushstring(L, exists ? device : NULL);
    return 1;
}

static int present(lua_State *L) {
    lua_pushboolean(L, bl_present());
    return 1;
}

/* The snapshot is copied first, since making a table can raise. */
static int processes(lua_State *L) {
    enum { MOST_PROCESSES = 4096 };
    static struct {
        DWORD pid, parent;
        char name[MAX_PATH];
    } found[MOST_PROCESSES];
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    if (snapshot == INVALID_HANDLE_VALUE)
        return luaL_error(L, "cannot list the processes: %s", bl_system_message(GetLastError()));
    PROCESSENTRY32 entry = {.dwSize = sizeof entry};
    size_t count = 0;
    for (BOOL more = Process32First(snapshot, &entry); more && count < MOST_PROCESSES;
         more = Process32Next(snapshot, &entry), count++) {
        found[count].pid = entry.th32ProcessID;
        found[count].parent = entry.th32ParentProcessID;
        memcpy(found[count].name, entry.szExeFile, MAX_PATH);
    }
    CloseHandle(snapshot);
    lua_createtable(L, 0, (int)count);
    for (size_t i = 0; i < count; i++) {
        lua_createtable(L, 0, 2);
        bl_set_integer(L, "parent", found[i].parent);
        bl_set_string(L, "name", found[i].name);
        lua_rawseti(L, -2, found[i].pid);
    }
    return 1;
}

/* Windows gives any other thread the CPU at once, so a process can see to this itself. */
static int run_when_idle(lua_State *L) {
    if (lua_isnone(L, 1)) SetPriorityClass(GetCurrentProcess(), IDLE_PRIORITY_CLASS);
    return 0;
}

static int register_hotkey(lua_State *L) {
    lua_pushboolean(L, bl_hotkey_register((int)luaL_checkinteger(L, 1)));
    return 1;
}

static int clip_requested(lua_State *L) {
    lua_pushboolean(L, bl_hotkey_pressed());
    return 1;
}

void bl_bind_own_recorder(lua_State *L) {
    static const luaL_Reg methods[] = {{"start", start},     {"set", set},
                                       {"enable", enable},   {"control", control},
                                       {"consume", consume}, {0}};
    static const luaL_Reg consumer_methods[] = {
        {"take", take}, {"close", close_consumer}, {"__gc", close_consumer}, {0}};
    static const luaL_Reg functions[] = {{"open_etw", open_etw},
                                         {"allow_sampling", allow_sampling},
                                         {"device_of", device_of},
                                         {"processes", processes},
                                         {"run_when_idle", run_when_idle},
                                         {"register_hotkey", register_hotkey},
                                         {"clip_requested", clip_requested},
                                         {"present", present},
                                         {0}};
    bl_define_class(L, ETW, methods);
    bl_define_class(L, CONSUMER, consumer_methods);
    lua_pop(L, 2);
    luaL_setfuncs(L, functions, 0);
}
