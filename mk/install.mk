# Installing, the Debian package, and the library as one file.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DATADIR = $(DESTDIR)$(PREFIX)/share
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|'

.PHONY: install deb amalgamation test-install test-ports

install: all
	@install -D -m 755 -t '$(DESTDIR)$(PREFIX)/bin' $(BUILD)/nnref
	@install -D -m 644 -t '$(DESTDIR)$(PREFIX)/include' include/nnref.h include/NeuralNetworks.h
	@install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/libnnref.a $(BUILD)/libneuralnetworks.so \
	    $(wildcard $(BUILD)/libnnref_delegate.so)
	@install -m 644 $(BUILD)/libnnref.so '$(DESTDIR)$(LIBDIR)/libnnref.so.$(VERSION)'
	@ln -sf libnnref.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	@ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libnnref.so'
	@install -d '$(DESTDIR)$(LIBDIR)/pkgconfig' '$(DESTDIR)$(LIBDIR)/cmake/nnref' '$(DATADIR)/man/man1'
	@$(FILL_IN) packaging/nnref.pc.in >'$(DESTDIR)$(LIBDIR)/pkgconfig/nnref.pc'
	@for file in nnrefConfig nnrefConfigVersion; do \
	    $(FILL_IN) packaging/$$file.cmake.in >'$(DESTDIR)$(LIBDIR)/cmake/nnref/'$$file.cmake; done
	@packaging/manual.sh $(BUILD)/nnref >'$(DATADIR)/man/man1/nnref.1'
	@install -D -m 644 packaging/completion.bash '$(DATADIR)/bash-completion/completions/nnref'
	@install -D -m 644 -t '$(DATADIR)/doc/nnref' LICENSE README.md CHANGELOG.md
	@cp -R docs examples '$(DATADIR)/doc/nnref'
	@echo "installed in $(DESTDIR)$(PREFIX)"

deb:
	@$(SETUP) +dpkg-dev
	@rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory $(PARALLEL) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) >/dev/null
	@packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)

# OPS, if set, lists the operations to keep.
amalgamation:
	@$(SETUP) +python3
	@python3 tools/amalgamate.py $(BUILD)/amalgamation $(LIBRARY_SOURCES) --ops '$(OPS)'

test-install: deb
	@$(SETUP) +python3 +pkg-config +cmake +g++ +man-db
	@MAKE='$(MAKE)' BUILD=$(BUILD) tests/packaging/install.sh

test-ports:
	@$(SETUP) +python3 +clang +qemu-user +gcc-arm-linux-gnueabihf +libc6-dev-armhf-cross \
	    +gcc-mingw-w64-x86-64 +gcc-arm-none-eabi +libnewlib-arm-none-eabi
	@MAKE='$(MAKE)' BUILD=$(BUILD) tests/packaging/ports.sh
