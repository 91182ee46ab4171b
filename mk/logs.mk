# Frame logs and archives: their packages and their benchmark.

PACKAGES_run += libminizip-dev

# minizip calls zlib, and so is linked before it.
ARCHIVE_LIBS ?= -l:libminizip.a
SYSTEM_LIBS  := $(ARCHIVE_LIBS) $(SYSTEM_LIBS)

BENCHES += bench-logs

.PHONY: bench-logs

# `make bench-logs ROWS=100000 BASE=PATH` reads shorter logs, and times another benchlab beside this.
ROWS ?= 1000000
bench-logs: $(BENCHLAB)
	@$(BENCHLAB) lua tests/bench/logs.lua $(BUILD)/bench $(ROWS) $(BASE)
