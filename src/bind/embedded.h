/* What the build puts inside the executable. mk/tools/embed.lua writes the definitions. */
#ifndef BL_BIND_EMBEDDED_H
#define BL_BIND_EMBEDDED_H

#include <lauxlib.h>
#include <stddef.h>

typedef struct {
    const char *name;
    const unsigned char *bytes;
    size_t size;
} bl_embedded;

/* Each list ends with an entry whose name is NULL. */
extern const luaL_Reg bl_native_modules[];
extern const bl_embedded bl_lua_modules[]; /* bytecode, by module name */
extern const bl_embedded bl_assets[];      /* by their path in the source tree */

/* Lets `require` find every embedded module: benchlab's ahead of any file, and those of other
 * projects unless the user has one of that name. */
void bl_embedded_install(lua_State *L);

#endif
