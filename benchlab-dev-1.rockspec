-- From a checkout: make packages-run && luarocks --lua-version 5.4 make
rockspec_format = "3.0"
package = "benchlab"
version = "dev-1"
source = { url = "git+file://." }

description = {
  summary = "Measures code, and explains why a game's frames were slow",
  license = "MIT",
}

supported_platforms = { "linux" }

-- LuaFileSystem, lua-cjson and argparse come from the system's packages, not from rocks: the
-- executable, which runs the benchmarks, is linked with their static libraries.
dependencies = { "lua >= 5.4, < 5.5" }

build = {
  type = "make",
  install_variables = {
    PREFIX = "$(PREFIX)",
    LUA_CMOD = "$(LIBDIR)",
    LUA_LMOD = "$(LUADIR)",
    -- LuaRocks takes all that is in lib for modules.
    LIBDIR = "$(PREFIX)/libexec",
  },
  copy_directories = {},
}
