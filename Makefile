# `make` builds into build/. The other targets are listed in docs/development.md.

BUILD ?= build
CFLAGS ?= -O2 -g
SHARED ?= ../shared
PYTHON_ENV ?= build/venv
# What installs missing packages. With SETUP=true nothing does.
SETUP ?= tools/setup.sh
VERSION := $(shell sed -n 's/.*define NNREF_VERSION "\(.*\)"/\1/p' include/nnref.h)
SONAME := libnnref.so.0

WARNINGS := -pedantic -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
# Contraction into fused multiply-adds would change results, so no CFLAGS may turn it on.
ALL_CFLAGS = -std=c11 $(WARNINGS) -I. -Iinclude -fPIC -fvisibility=hidden $(CFLAGS) -ffp-contract=off
HOSTED_FLAGS := -D_XOPEN_SOURCE=700 -D_DEFAULT_SOURCE
TOOL_LIBS := -ljansson -lstb -lzip -lcsv -lexif -lyaml -lmd -lutf8proc -lpthreadpool -lpthread -lm

# For the targets that set up first and then build: every core, unless -j was given.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))

# A folder called posix or windows is built for that system alone.
SYSTEM := posix
OTHER_SYSTEM := $(filter-out $(SYSTEM),posix windows)
sources = $(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c' ! -path '*/$(OTHER_SYSTEM)/*'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

NNAPI_SOURCES := $(call sources,bindings/nnapi)
CORE_SOURCES := $(call sources,base bf16 quant kernels interp)
LIBRARY_SOURCES := $(CORE_SOURCES) $(call sources,validate/diff api) validate/remarks.c
TOOL_SOURCES := $(call sources,validate api system formats report jobs)
CLI_SOURCES := $(call sources,cli)
CORE_OBJECTS := $(call objects,$(CORE_SOURCES))
TOOL_OBJECTS := $(call objects,$(TOOL_SOURCES))
CLI_OBJECTS := $(call objects,$(CLI_SOURCES))

.PHONY: all clean
.DELETE_ON_ERROR:
.PRECIOUS: $(BUILD)/obj/.%-packages
all: $(BUILD)/nnref $(BUILD)/libnnref.a $(BUILD)/libnnref.so

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(CPPFLAGS) -MMD -MP -c $< -o $@

# Where a library came from elsewhere than Debian, the build may succeed though this does not.
$(BUILD)/obj/.%-packages: tools/setup.sh
	@mkdir -p $(@D)
	@! $(SETUP) $* || touch $@

$(call objects,$(call sources,system formats report jobs cli bindings/nnapi bindings/litert)): | $(BUILD)/obj/.build-packages

$(foreach folder,system formats report jobs cli bindings tests,$(BUILD)/obj/$(folder)/%.o): ALL_CFLAGS += $(HOSTED_FLAGS)

# Everything but the command line, with its internal names, for the command and the tests.
$(BUILD)/internal.a: $(CORE_OBJECTS) $(TOOL_OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/nnref: $(CLI_OBJECTS) $(BUILD)/internal.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed $(TOOL_LIBS) -o $@

# One object with the internal names made local, so that the archive exports only nnref_*.
OBJCOPY ?= objcopy
$(BUILD)/libnnref.a: $(call objects,$(LIBRARY_SOURCES))
	@$(CC) -r -nostdlib $^ -o $(BUILD)/nnref.o
	@$(OBJCOPY) --localize-hidden $(BUILD)/nnref.o
	@rm -f $@
	@$(AR) rcs $@ $(BUILD)/nnref.o

$(BUILD)/libnnref.so: $(call objects,$(LIBRARY_SOURCES))
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) $^ -Wl,-soname,$(SONAME) -lm -o $@
	@ln -sf $(@F) $(@D)/$(SONAME)

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
