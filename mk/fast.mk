# checkfast holds each fast kernel to its plain kernel. It needs only the kernels and libc.

CHECKFAST_SOURCES := $(wildcard tests/programs/checkfast*.c) $(call sources,base bf16 quant kernels)

.PHONY: checkfast test-fast test-avx512

$(BUILD)/tests/checkfast: $(call objects,$(CHECKFAST_SOURCES))
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -lpthread -lm -o $@

# TRIALS holds its arguments, and EMULATOR what runs it.
checkfast: $(BUILD)/tests/checkfast
	@$(EMULATOR) $< $(TRIALS)

# $(call checkfast-as,FOLDER,VARIABLES)
checkfast-as = @echo "== checkfast: $(1)" && \
	$(MAKE) --no-print-directory $(PARALLEL) BUILD=$(BUILD)/$(1) $(2) checkfast

# Without address randomization, since TSan cannot start under the wider one of recent kernels.
TSAN_EMULATOR = $(shell setarch -R true 2>/dev/null && echo setarch -R)

# For a machine that lacks AVX-512.
test-avx512:
	@$(SETUP) +bochs +bochsbios +vgabios +bochs-term +isolinux +syslinux-common +xorriso +cpio
	+$(call checkfast-as,static,LDFLAGS=-static EMULATOR=tests/programs/in_bochs TRIALS='30 6')

test-fast:
	@$(SETUP) +clang +gcc-aarch64-linux-gnu +libc6-dev-arm64-cross +qemu-user
	@$(MAKE) --no-print-directory $(PARALLEL) checkfast
	+$(call checkfast-as,clang,CC=clang CFLAGS=-O2 TRIALS='100 2')
	+$(call checkfast-as,aarch64,CC=aarch64-linux-gnu-gcc CFLAGS=-O2 LDFLAGS=-static \
	    EMULATOR='qemu-aarch64 -cpu max' TRIALS='30 3')
	+$(call checkfast-as,tsan,CFLAGS='-O1 -g1 -fsanitize=thread' EMULATOR='$(TSAN_EMULATOR)' TRIALS='10 4')
