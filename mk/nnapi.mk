# libneuralnetworks.so: the core, the C API and the dump writer. It needs only libc, libm and pthreads.

NNAPI_OBJECTS := $(call objects,$(NNAPI_SOURCES) \
	$(patsubst %,formats/%.c,dump/writer tensor/npy io/output io/output_stamp io/unfinished io/sha256 io/utf8) \
	$(patsubst %,system/posix/%.c,files paths process signals))
# What the dump writer uses is linked in, wherever the system has it as an archive.
NNAPI_LIBS = $(foreach name,jansson md utf8proc, \
	$(or $(wildcard $(shell $(CC) -print-file-name=lib$(name).a)),-l$(name)))

all: $(BUILD)/libneuralnetworks.so

$(BUILD)/libneuralnetworks.so: $(NNAPI_OBJECTS) $(CORE_OBJECTS) bindings/nnapi/exports.map
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) -Wl,-soname,$(@F) \
		-Wl,--version-script,$(filter %.map,$^) $(NNAPI_LIBS) -lpthread -lm -o $@
