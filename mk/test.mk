# The unit tests, and the same under AddressSanitizer and UBSan.

TEST_SOURCES := $(filter %_test.c,$(call sources,tests))
TEST_SUPPORT := $(filter-out $(TEST_SOURCES) tests/programs/% tests/conformance/% tests/fuzz/%,$(call sources,tests))
TEST_LINK = $(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed -lcriterion $(TOOL_LIBS) -ldl -o $@
SANITIZER_FLAGS := -O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

# Test data is written as plain literals, whatever the type.
$(BUILD)/obj/tests/%.o: WARNINGS += -Wno-conversion -Wno-float-conversion -Wno-overlength-strings
$(call objects,$(TEST_SOURCES)): ALL_CFLAGS += -O0
$(call objects,$(TEST_SOURCES) $(TEST_SUPPORT)): | $(BUILD)/obj/.test-packages

.PHONY: test unit-tests test-one sanitized test-sanitized

test:
	@$(SETUP) test
	@$(MAKE) --no-print-directory $(PARALLEL) unit-tests

# $(call run-tests,PROGRAM). Criterion exits with 0 after a leak unless the sanitizer aborts.
run-tests = rm -rf $(BUILD)/tmp && mkdir -p $(BUILD)/tmp && \
	NNREF_BUILD=$(BUILD) NNREF_CASE_LOG=$(BUILD)/tmp/cases.log TMPDIR=$(abspath $(BUILD)/tmp) \
	ASAN_OPTIONS=abort_on_error=1 $(1)

unit-tests: all $(BUILD)/tests/unit $(BUILD)/tests/registry_coverage
	@$(call run-tests,$(BUILD)/tests/unit)
	@$(BUILD)/tests/registry_coverage $(BUILD)/tmp/cases.log

$(BUILD)/tests/support.a: $(call objects,$(TEST_SUPPORT))
	@mkdir -p $(@D) && rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/tests/unit: $(call objects,$(TEST_SOURCES) $(NNAPI_SOURCES)) $(BUILD)/tests/support.a $(BUILD)/internal.a
	@$(TEST_LINK)

# The tests whose path starts with tests/$(T).
test-one: all $(call objects,$(filter tests/$(T)%,$(TEST_SOURCES)) $(NNAPI_SOURCES)) $(BUILD)/tests/support.a $(BUILD)/internal.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o %.a,$^) -Wl,--as-needed -lcriterion $(TOOL_LIBS) -ldl -o $(BUILD)/tests/one
	@$(call run-tests,$(BUILD)/tests/one)

$(BUILD)/tests/%: $(BUILD)/obj/tests/programs/%.o $(BUILD)/internal.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed $(TOOL_LIBS) -o $@
.SECONDARY: $(call objects,$(call sources,tests/programs))

sanitized:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/asan CFLAGS='$(SANITIZER_FLAGS)' all

test-sanitized:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/asan CFLAGS='$(SANITIZER_FLAGS)' $(if $(T),test-one,unit-tests)
