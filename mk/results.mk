# Results of other tools: the benchmark of `stat` and `compare`.

BENCHES += bench-results

.PHONY: bench-results

# `make bench-results BENCHMARKS=1000 BASE=PATH` reads less, and times another benchlab beside this.
# The target is a tenth of the time of the first release.
BENCHMARKS ?= 10000
bench-results: $(BENCHLAB)
	@$(BENCHLAB) lua tests/bench/results.lua $(BUILD)/bench $(BENCHMARKS) $(BASE)
