# build/benchlab.so, which holds every benchlab.core module for a stock interpreter. Lua finds them
# all in the one file, by the first part of their names.

ifeq ($(PLATFORM),linux)

LIBRARY := $(BUILD)/benchlab.so

# One set of objects serves the library and the executable. Without interposition, GCC inlines and
# calls as it does for an executable.
COMPILE += -fPIC -fno-semantic-interposition
$(OBJECTS): mk/library.mk

# Lets the linker leave the bytecode out of the library.
$(BUILD)/obj/embedded.o: private COMPILE += -fdata-sections

# C modules that were built for the stock interpreter load in the executable too.
$(BENCHLAB): private SYSTEM_LIBS += '-Wl,--export-dynamic-symbol=lua*'

# Lua comes from the interpreter, and static archives are not built for libraries. It is never
# unloaded, since its signal handlers outlive the Lua state.
$(LIBRARY): $(BENCHLAB)
	@echo '{ global: luaopen_*; local: *; };' >$(BUILD)/obj/exports
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ \
	  -Wl,--version-script=$(BUILD)/obj/exports,--gc-sections,-z,nodelete \
	  $(filter-out $(BUILD)/obj/src/bind/host/%,$(OBJECTS)) $(SYSTEM_LIBS:-l:lib%.a=-l%)

all: $(LIBRARY)

endif
