/* The build puts this ahead of each of Lua's sources, to set what they leave to the platform. */
#ifndef BL_OS_WINDOWS_LIBC_H
#define BL_OS_WINDOWS_LIBC_H

/* Calls of the C library go by name, so that they find the functions of libc.c first. */
#define _CRTIMP

/* libc.c's, whose declaration stdio.h then makes. */
#define fwrite bl_write_whole

/* A long has 32 bits here. */
#define l_fseek _fseeki64
#define l_ftell _ftelli64
#define l_seeknum long long

/* MAX_PATH characters of UTF-8. */
#define LUA_TMPNAMBUFSIZE 784
#define lua_tmpnam(name, failed) ((failed) = !bl_temporary_file(name))

/* Creates an empty file in the user's temporary folder, and returns its name or NULL. */
char *bl_temporary_file(char name[static LUA_TMPNAMBUFSIZE]);

#endif
