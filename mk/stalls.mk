# `make bench-stalls` plants stalls in real games, and scores the causes that they are given.
# ROUNDS repeats it, SEED plants others, and ENGINES names some of tests/bench/stalls/engines.lua.
# RECORDER=watch uses `trace watch`. `make bench-watch` measures what that costs a game.
# `make bench-games` tries `trace ab` on some of them.

ifeq ($(PLATFORM),linux)

PACKAGES_stalls := $(PERF_PACKAGE) xvfb libgl1-mesa-dri mesa-vulkan-drivers vulkan-tools glmark2-x11 \
                   love neverball godot3-runner wine wine64 gcc-mingw-w64-x86-64-win32

STALLS := $(addprefix $(BUILD)/stalls/,libplant.so disturb d3d9.exe)
ROUNDS ?= 1
SEED   ?= 1

# Like most games' code, these have no frame pointers.
$(BUILD)/stalls/libplant.so: STALL_CC = $(CC) -shared -fPIC
$(BUILD)/stalls/libplant.so: tests/bench/stalls/plant.c
$(BUILD)/stalls/disturb: STALL_CC = $(CC)
$(BUILD)/stalls/disturb: tests/bench/stalls/disturb.c
$(BUILD)/stalls/d3d9.exe: STALL_CC = $(MINGW)-gcc
$(BUILD)/stalls/d3d9.exe: tests/bench/stalls/d3d9.c

$(STALLS): tests/bench/stalls/requests.h
	@mkdir -p $(@D)
	$(STALL_CC) -std=c11 $(WARNINGS) -O2 -o $@ $(filter %.c,$^) $(if $(filter %.exe,$@),-ld3d9,-pthread -ldl)

PAIRS ?= 300
PARTS ?= cost saving memory

.PHONY: bench-games bench-stalls bench-watch

bench-games: packages-stalls
	@$(SUBMAKE) -j$(JOBS) all
	@$(BENCHLAB) lua tests/bench/games.lua

bench-watch: packages-stalls
	@$(SUBMAKE) -j$(JOBS) all
	@$(BENCHLAB) lua tests/bench/watch.lua $(PAIRS) '$(PARTS)'

bench-stalls: packages-stalls
	@$(SUBMAKE) -j$(JOBS) all $(STALLS)
	@$(BENCHLAB) lua tests/bench/stalls/trial.lua $(ROUNDS) $(SEED) $(ENGINES)

endif
