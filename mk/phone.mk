# nnref-nnapi, the runner for a phone: the core and the system's NNAPI. The NDK's compiler brings its
# own libneuralnetworks.so, and any other links nnref's.
#
#     make phone BUILD=build/android CC=aarch64-linux-android29-clang

IS_ANDROID := $(findstring android,$(CC))

.PHONY: phone
phone: $(BUILD)/nnref-nnapi

$(BUILD)/nnref-nnapi: $(call objects,$(call sources,bindings/phone)) $(CORE_OBJECTS) \
		$(if $(IS_ANDROID),,$(BUILD)/libneuralnetworks.so)
	@$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) \
		$(if $(IS_ANDROID),,-L$(BUILD) -Wl,-rpath,'$$ORIGIN') -lneuralnetworks -lm -o $@
