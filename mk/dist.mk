# `make dist`: the files of a release, all built from the source archive of the last commit.

DIST ?= $(BUILD)/dist

.PHONY: dist test-dist

$(PYTHON_ENV)/.auditwheel: $(PYTHON_ENV)/.created
	$(PYTHON_ENV)/bin/pip install --quiet auditwheel patchelf
	@touch $@

dist: $(PYTHON_ENV)/.auditwheel
	@$(SETUP) build windows +git +zip
	+@MAKE='$(MAKE)' PYTHON_ENV=$(abspath $(PYTHON_ENV)) packaging/dist.sh $(VERSION) $(DIST)

test-dist: dist
	@$(SETUP) wine +unzip
	@tests/windows/with_wine tests/packaging/dist.sh $(DIST)
