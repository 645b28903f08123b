# The parsers under libFuzzer, AddressSanitizer and UBSan.

FUZZ_TARGETS ?= tflite onnx graph npy text memory manifest
FUZZ_FLAGS ?= -max_total_time=1200
CLANG ?= clang

.PHONY: fuzz test-fuzz fuzzer $(FUZZ_TARGETS:%=fuzz-%)

$(BUILD)/targets: $(BUILD)/obj/tests/fuzz/targets.o $(BUILD)/internal.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(TOOL_LIBS) -o $@

fuzzer: $(BUILD)/nnref
	@tools/setup.sh +clang +libclang-rt-dev
	@$(MAKE) --no-print-directory $(PARALLEL) BUILD=$(BUILD)/fuzz CC='$(CLANG)' \
	    CFLAGS='$(SANITIZER_FLAGS) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/targets

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzer
	@tests/fuzz/run.sh $(BUILD) $* $(FUZZ_FLAGS)

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

# A short run that is the same every time, for CI.
test-fuzz:
	@rm -rf $(FUZZ_TARGETS:%=$(BUILD)/fuzz/%/corpus)
	@$(MAKE) --no-print-directory fuzz FUZZ_FLAGS='-seed=1 -runs=1500'
