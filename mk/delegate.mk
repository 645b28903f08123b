# The LiteRT external delegate. It declares LiteRT's structs as 64-bit targets lay them out.

ifeq ($(shell getconf LONG_BIT),64)
all: $(BUILD)/libnnref_delegate.so
endif

$(BUILD)/libnnref_delegate.so: $(call objects,$(call sources,bindings/litert)) $(BUILD)/internal.a
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed $(TOOL_LIBS) -o $@
