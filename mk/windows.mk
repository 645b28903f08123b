# nnref.exe and nnref.dll, cross-compiled with MinGW-w64, and their tests under Wine.

MINGW ?= x86_64-w64-mingw32
WINDOWS ?= $(BUILD)/windows
WINDOWS_CFLAGS ?= -O2
# Debian's source packages of the libraries that nnref.exe holds. stb and zlib come as binary ones.
WINDOWS_LIBRARIES := jansson libcsv libexif libmd libyaml libzip utf8proc
# MinGW's printf and strtod round correctly, and those of Windows' own msvcrt.dll do not.
WINDOWS_DEFINES := -DNN_WINDOWS -D_WIN32_WINNT=0x0a00 -DWIN32_LEAN_AND_MEAN -D__USE_MINGW_ANSI_STDIO

.PHONY: windows windows-programs windows-checkfast test-windows

# $(call for-windows,TARGETS)
for-windows = $(MAKE) --no-print-directory $(PARALLEL) SYSTEM=windows BUILD=$(WINDOWS) SETUP=true \
	CC=$(MINGW)-gcc AR=$(MINGW)-ar CFLAGS='$(WINDOWS_CFLAGS)' $(1)

windows-programs:
	@$(SETUP) windows
	+@$(call for-windows,$(WINDOWS)/nnref.exe $(WINDOWS)/nnref.dll $(WINDOWS)/LICENSES.txt)

windows-checkfast: windows-programs
	+@$(call for-windows,$(WINDOWS)/checkfast.exe)

windows: windows-programs $(PYTHON_ENV)/.created
	@rm -f $(WINDOWS)/*.whl
	@NNREF_WINDOWS_BUILD=$(abspath $(WINDOWS)) $(PYTHON_ENV)/bin/pip wheel --quiet --no-deps \
	    --disable-pip-version-check --wheel-dir $(WINDOWS) .
	@ls $(WINDOWS)/nnref.exe $(WINDOWS)/nnref.dll $(WINDOWS)/*.whl

test-windows: windows-programs
	@$(SETUP) wine python
	@$(MAKE) --no-print-directory $(PARALLEL) $(BUILD)/nnref $(PYTHON_ENV)/.pytest
	@NNREF_BUILD=$(BUILD) NNREF_WINDOWS_BUILD=$(WINDOWS) tests/windows/with_wine \
	    $(PYTHON_ENV)/bin/python -m pytest --quiet -p no:cacheprovider tests/windows $(PYTEST_FLAGS)

ifeq ($(SYSTEM),windows)
LIBRARIES := $(BUILD)/libraries
# gcc does not align the stack for the wide vectors that it spills, so their moves must not need it.
ALL_CFLAGS += $(WINDOWS_DEFINES) -D__CRT__NO_INLINE -isystem base/windows/include -Wa,-muse-unaligned-vector-move
HOSTED_FLAGS := -isystem $(LIBRARIES)/include -DZIP_STATIC -DYAML_DECLARE_STATIC -DUTF8PROC_STATIC
$(foreach folder,system formats report jobs cli tests,$(BUILD)/obj/$(folder)/%.o): ALL_CFLAGS += $(HOSTED_FLAGS)

$(LIBRARIES)/.fetched: $(wildcard packaging/windows/*)
	@echo "Fetching Debian's sources of $(WINDOWS_LIBRARIES)"
	@rm -rf $(@D)
	@packaging/windows/fetch.sh $(@D) $(WINDOWS_LIBRARIES)
	@touch $@

libraries = $(MAKE) --no-print-directory -C $(LIBRARIES) -f $(CURDIR)/packaging/windows/libraries.mk \
	CFLAGS='$(filter -O%,$(CFLAGS))'

$(LIBRARIES)/include: | $(LIBRARIES)/.fetched
	+@$(libraries) include

$(LIBRARIES)/libraries.a: $(LIBRARIES)/.fetched | $(LIBRARIES)/include
	+@$(libraries)

$(call objects,$(call sources,system formats report jobs cli)): | $(LIBRARIES)/include

# The stack is as large as Linux's, which the limits on nesting count on.
WINDOWS_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -static -Wl,--stack,0x800000,--no-insert-timestamp

$(BUILD)/nnref.exe: $(CLI_OBJECTS) $(CORE_OBJECTS) $(TOOL_OBJECTS) $(LIBRARIES)/libraries.a
	@$(WINDOWS_LINK) -municode $^ -lz -lpthread -o $@

$(BUILD)/nnref.def: $(call objects,$(call sources,api))
	@{ echo 'LIBRARY nnref.dll'; echo EXPORTS; $(MINGW)-nm $^ | sed -n 's/.* T \(nnref_.*\)/\1/p' | sort; } >$@

$(BUILD)/nnref.dll: $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/nnref.def
	@$(WINDOWS_LINK) -shared $^ -Wl,--out-implib,$(BUILD)/nnref.lib -o $@

$(BUILD)/LICENSES.txt: packaging/windows/licenses.sh LICENSE $(LIBRARIES)/.fetched
	@$< $(WINDOWS_LIBRARIES:%=$(LIBRARIES)/%) >$@

$(BUILD)/checkfast.exe: $(call objects,$(CHECKFAST_SOURCES))
	@$(WINDOWS_LINK) $^ -lpthread -o $@
endif
