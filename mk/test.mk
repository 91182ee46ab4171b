# `make test` runs every spec on the real build, under the address and undefined-behaviour
# sanitizers, and under Wine. `make check SPEC=tests/spec/json_spec.lua` runs some, once.

PACKAGES_test += lua-busted locales
SPEC ?= tests/spec

SANITIZED  := $(BUILD)/sanitize
SANITIZERS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test check check-sanitized

check: $(BENCHLAB)
	@LUA_SHARE=$(LUA_SHARE) $(BENCHLAB) lua tests/run.lua $(BENCHLAB) $(SPEC)

check-sanitized:
	@BENCHLAB_SANITIZED=1 $(SUBMAKE) -j$(JOBS) check BUILD=$(SANITIZED) CFLAGS='$(SANITIZERS)'

test: packages-test
	@rm -f $(BUILD)/tally
	@export BENCHLAB_TALLY=$(abspath $(BUILD))/tally; status=0; \
	echo "== tests"; $(SUBMAKE) -j$(JOBS) check || status=1; \
	echo "== tests, under the sanitizers"; $(SUBMAKE) check-sanitized || status=1; \
	echo "== tests, of benchlab.exe under Wine"; $(SUBMAKE) check-windows || status=1; \
	echo "== fuzzers, briefly"; $(SUBMAKE) -j$(JOBS) check-fuzz || status=1; \
	echo "== in all"; cat $(BUILD)/tally; exit $$status
