# checkfast holds each fast twin to its plain kernel. It needs only the kernels and libc.

CHECKFAST_SOURCES := $(wildcard tests/programs/checkfast*.c) $(call sources,base bf16 quant kernels)

.PHONY: checkfast test-fast

$(BUILD)/tests/checkfast: $(call objects,$(CHECKFAST_SOURCES))
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -lpthread -lm -o $@

# TRIALS holds its arguments, and EMULATOR what runs it.
checkfast: $(BUILD)/tests/checkfast
	@$(EMULATOR) $< $(TRIALS)
