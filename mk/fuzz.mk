# `make fuzz` runs each libFuzzer target for ten minutes, and keeps what it learns in build/fuzz.
# `make fuzz-etl SECONDS=60` runs one. `make test-all` runs each briefly, from a fixed seed.

PACKAGES_fuzz  := clang libclang-rt-dev llvm
PACKAGES_extra += $(PACKAGES_fuzz)

FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/targets/*.lua)))
FUZZ_BUILD   := $(BUILD)/fuzz
SECONDS      ?= 600

# Unlike GCC, clang does not define the macro that tells our allocator to use malloc.
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
               -D__SANITIZE_ADDRESS__

.PHONY: fuzz fuzz-build check-fuzz

# The list of objects is complete only once every subject has been read.
.SECONDEXPANSION:
$(BUILD)/fuzzer: $(BUILD)/obj/tests/fuzz/fuzzer.o $$(filter-out %/host/main.o,$$(OBJECTS))
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LUA_LIBS) $(SYSTEM_LIBS)

fuzz-build:
	+@$(PARALLEL) $(FUZZ_BUILD)/fuzzer BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)'

# The folder, and libFuzzer's options. An input that fails is saved in the target's folder.
fuzz = mkdir -p $(1)/$*/corpus && BENCHLAB_FUZZ=$* BENCHLAB_FUZZ_FOLDER=$(1) $(FUZZ_BUILD)/fuzzer \
  $(1)/$*/corpus -artifact_prefix=$(1)/$*/ -timeout=20 -detect_leaks=0 $(2) 2>$(1)/$*/log && \
  echo "fuzz $*: $$(grep ^Done $(1)/$*/log)" || { grep -v '^[\#"]\|NEW_FUNC' $(1)/$*/log; exit 1; }

fuzz: packages-fuzz
	@$(SUBMAKE) -k $(FUZZ_TARGETS:%=fuzz-%)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzz-build
	@$(call fuzz,$(FUZZ_BUILD)/long,-max_total_time=$(SECONDS) -max_len=16384)

check-fuzz: $(FUZZ_TARGETS:%=check-fuzz-%)

$(FUZZ_TARGETS:%=check-fuzz-%): check-fuzz-%: fuzz-build
	@rm -rf $(FUZZ_BUILD)/brief/$*
	@$(call fuzz,$(FUZZ_BUILD)/brief,-seed=1 -runs=500)
