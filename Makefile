# benchlab. `make` builds build/benchlab; `make demo`, `make test`, `make test-all`, `make lint` and
# `make bench` first install the packages that they need, and say so. Each subject has a file in mk/.

BUILD    ?= build
PLATFORM ?= linux
CFLAGS   ?= -O3 -g
LUA      ?= lua5.4

BENCHLAB := $(BUILD)/benchlab

# What is compiled and linked in from packages. Override these where they live elsewhere.
LUA_CFLAGS ?= -isystem /usr/include/lua5.4
LUA_LIBS   ?= -l:liblua5.4-filesystem.a -l:liblua5.4-cjson.a -l:liblua5.4.a
LUA_SHARE  ?= /usr/share/lua/5.4

PACKAGES_run := gcc libc6-dev lua5.4 liblua5.4-dev lua-filesystem-dev lua-cjson-dev lua-argparse \
                libutf8proc-dev libiberty-dev
TEXT_LIBS    ?= -l:libutf8proc.a -l:libiberty.a
SYSTEM_LIBS  := $(TEXT_LIBS) -lm -ldl -pthread

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
COMPILE   = -std=c11 $(WARNINGS) -Isrc -Iinclude $(LUA_CFLAGS) $(CPPFLAGS)

find = $(sort $(shell find $(1) -type f $(2) 2>/dev/null))

# A subject keeps what only one system can compile in its folder linux/ or windows/. The hooks
# are libraries of their own, which run inside a game.
SOURCES := $(call find,src,-name '*.c' ! -path '*/linux/*' ! -path '*/windows/*' ! -path '*/hooks/*') \
           $(wildcard src/*/$(PLATFORM)/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/embedded.o

# The arguments of mk/tools/embed.lua: each file, or NAME=FILE for one from a package.
EMBEDDED := $(wildcard src/bind/*.c include/*.h) $(call find,lua/benchlab scripts presets,) \
            lua/argparse.lua=$(LUA_SHARE)/argparse.lua

.PHONY: all clean demo bench FORCE
all: $(BENCHLAB)

include $(sort $(wildcard mk/*.mk))

$(BENCHLAB): $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LUA_LIBS) $(SYSTEM_LIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/embedded.o: $(BUILD)/embedded.c src/bind/embedded.h
	$(CC) $(COMPILE) $(CFLAGS) -c -o $@ $<

# Run every time, so that a removed file is noticed too; it writes only when something changed.
$(BUILD)/embedded.c: FORCE
	@mkdir -p $(BUILD)/obj
	@$(LUA) mk/tools/embed.lua $@ $(EMBEDDED)

# `make packages-test` installs what PACKAGES_test lists, and so on.
packages-%: FORCE
	@sh mk/tools/packages.sh $(sort $(PACKAGES_run) $(PACKAGES_$*))

JOBS   ?= $(shell getconf _NPROCESSORS_ONLN)
SUBMAKE = $(MAKE) --no-print-directory -s
# On all cores, unless a make above is already sharing them out. Its line needs a + in front.
PARALLEL = $(SUBMAKE) $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(JOBS))

demo: packages-run
	@$(SUBMAKE) -j$(JOBS) all
	@$(SUBMAKE) -j1 $(DEMOS)

bench: packages-bench
	@$(SUBMAKE) -j$(JOBS) all
	@$(SUBMAKE) -j1 $(BENCHES)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
