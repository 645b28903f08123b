# The parsers under libFuzzer, AddressSanitizer and UBSan.

FUZZ_TARGETS ?= tflite onnx graph npy text memory manifest shard bundle labels classes picture archive profile
FUZZ_FLAGS ?= -max_total_time=1200
FUZZ_BUILD ?= $(BUILD)/fuzz
FUZZ_OPTIMIZATION ?= -O1
CLANG ?= clang

.PHONY: fuzz test-fuzz fuzzer $(FUZZ_TARGETS:%=fuzz-%)

$(BUILD)/targets: $(BUILD)/obj/tests/fuzz/targets.o $(BUILD)/internal.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(TOOL_LIBS) -o $@

fuzzer: $(BUILD)/nnref
	@$(SETUP) +clang +libclang-rt-dev
	@$(MAKE) --no-print-directory $(PARALLEL) BUILD=$(FUZZ_BUILD) CC='$(CLANG)' \
	    CFLAGS='$(SANITIZER_FLAGS) $(FUZZ_OPTIMIZATION) -fsanitize=fuzzer-no-link' $(FUZZ_BUILD)/targets

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzer
	@tests/fuzz/run.sh $(BUILD)/nnref $(FUZZ_BUILD) $* $(FUZZ_FLAGS)

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

# A short run that is the same every time, for CI. Optimizing would take longer than the run.
test-fuzz:
	@rm -rf $(FUZZ_TARGETS:%=$(BUILD)/fuzz-short/%/corpus)
	@$(MAKE) --no-print-directory fuzz FUZZ_BUILD=$(BUILD)/fuzz-short FUZZ_OPTIMIZATION=-O0 \
	    FUZZ_FLAGS='-seed=1 -runs=1000'
