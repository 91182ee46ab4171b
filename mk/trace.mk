# Reading traces: its packages, its part of `make demo`, and its benchmarks.

PACKAGES_run   += libedit-dev libjs-dygraphs
# Ubuntu has Chromium only as a snap; without one in PATH, the tests of pages are skipped.
PACKAGES_test  += clang lld llvm curl bsdutils $(if $(shell grep -s "^ID=debian" /etc/os-release),chromium)
SYSTEM_LIBS    += -ledit

DYGRAPHS         ?= /usr/share/javascript/dygraphs
DYGRAPHS_LICENCE ?= /usr/share/doc/libjs-dygraphs/copyright
EMBEDDED += dygraphs/dygraph.min.js=$(DYGRAPHS)/dygraph.min.js dygraphs/copyright=$(DYGRAPHS_LICENCE)

# No test or benchmark may reach Microsoft's symbol server.
export BENCHLAB_SYMBOL_SERVER := none

DEMOS   += demo-trace
BENCHES += bench-trace bench-query

.PHONY: demo-trace bench-trace bench-query

demo-trace: $(BENCHLAB)
	$(BENCHLAB) trace demo --out-dir $(BUILD)/demo

bench-trace: $(BENCHLAB)
	@$(BENCHLAB) lua tests/bench/trace.lua $(BUILD)/bench

bench-query: $(BENCHLAB) $(BUILD)/bench/query_loop
	@$(BENCHLAB) lua tests/bench/query.lua $(BUILD)/bench/query_loop

$(BUILD)/bench/query_loop: tests/bench/query_loop.c src/os/$(PLATFORM)/clock.c src/base/$(PLATFORM)/memory.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) -O3 -pthread -o $@ $^
