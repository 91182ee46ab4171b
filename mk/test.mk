# `make test` runs every spec on the real build, under the address and undefined-behaviour
# sanitizers, and under Wine; and the fuzzers, briefly.
# `make check SPEC=tests/spec/format/json_spec.lua` runs some, once.

PACKAGES_test += lua-busted locales
SPEC ?= tests/spec

SANITIZED  := $(BUILD)/sanitize
SANITIZERS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test check check-sanitized

check: $(BENCHLAB)
	@LUA_SHARE=$(LUA_SHARE) $(BENCHLAB) lua tests/run.lua $(BENCHLAB) $(SPEC)

check-sanitized:
	+@BENCHLAB_SANITIZED=1 $(PARALLEL) check BUILD=$(SANITIZED) CFLAGS='$(SANITIZERS)'

# The runs go side by side, and each prints when it ends.
test: packages-test
	@mkdir -p $(BUILD) && : >$(BUILD)/tallies
	@echo "Building and testing, which takes some ten minutes..."
	+@BENCHLAB_TALLY=$(abspath $(BUILD))/tallies $(PARALLEL) -k --output-sync=target \
	  check-sanitized check-windows check check-fuzz; status=$$?; \
	awk '{ p += $$1; f += $$3; s += $$5 } END { printf "%d passed, %d failed, %d skipped\n", p, f, s }' \
	  $(BUILD)/tallies | tee $(BUILD)/tally; exit $$status
