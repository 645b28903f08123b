# libneuralnetworks.so: the core, the C API and the dump writer. It needs only libc, libm and pthreads.

NNAPI_OBJECTS := $(call objects,$(NNAPI_SOURCES) \
	$(patsubst %,formats/%.c,dump/writer tensor/npy io/output io/output_stamp io/unfinished io/sha256 io/utf8))

all: $(BUILD)/libneuralnetworks.so

$(BUILD)/libneuralnetworks.so: $(NNAPI_OBJECTS) $(CORE_OBJECTS) bindings/nnapi/exports.map
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) -Wl,-soname,$(@F) \
		-Wl,--version-script,$(filter %.map,$^) -lpthread -lm -o $@
