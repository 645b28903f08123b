# Formatting and static analysis, of FILES if it is given.

FILES ?= $(shell git ls-files --cached --others --exclude-standard)
LINTED = $(wildcard $(FILES))
TYPED_PYTHON = $(filter-out tests/%,$(filter %.py,$(LINTED)))
TIDY_FLAGS = -std=c11 -I. -Iinclude $(HOSTED_FLAGS)

FOR_WINDOWS = $(filter base/windows/%.c system/windows/%.c tests/windows/%.c,$(LINTED))

# $(call tidy,FILES,FLAGS)
tidy = echo $(1) | xargs -r -n 8 -P $(shell getconf _NPROCESSORS_ONLN) \
	sh -c 'report=$$(clang-tidy --quiet "$$@" -- $(2) 2>&1) || \
	{ echo "$$report" | grep -v " generated\.$$"; exit 1; }' tidy

PRODUCT_FOLDERS := include base bf16 quant kernels interp validate api system formats report jobs cli bindings

.PHONY: lint format structure

structure: $(call objects,$(call sources,$(PRODUCT_FOLDERS)))
	@$(SETUP) python
	@python3 tools/check_structure.py $(BUILD)/obj \
	    $$(find $(PRODUCT_FOLDERS) -name windows -prune -o \( -name '*.[ch]' -o -name '*.inc' \) -print | sort)

$(PYTHON_ENV)/.linters: tools/requirements-lint.txt $(PYTHON_ENV)/.created
	$(PYTHON_ENV)/bin/pip install --quiet -r $<
	@touch $@

lint: $(PYTHON_ENV)/.linters
	@$(SETUP) lint
	@echo $(filter %.c %.h,$(LINTED)) | xargs -r clang-format --dry-run --Werror
	@echo $(filter %.py,$(LINTED)) | xargs -r $(PYTHON_ENV)/bin/ruff format --check --quiet
	@echo $(filter %.py,$(LINTED)) | xargs -r $(PYTHON_ENV)/bin/ruff check --quiet
	@echo $(TYPED_PYTHON) | xargs -r $(PYTHON_ENV)/bin/mypy
	@$(call tidy,$(filter-out $(FOR_WINDOWS),$(filter %.c,$(LINTED))),$(TIDY_FLAGS))
	@$(if $(FOR_WINDOWS),$(SETUP) windows)
	@$(call tidy,$(FOR_WINDOWS),-std=c11 -I. -Iinclude --target=$(MINGW) --sysroot=/usr/$(MINGW) $(WINDOWS_DEFINES))

format: $(PYTHON_ENV)/.linters
	@$(SETUP) +clang-format
	@echo $(filter %.c %.h,$(LINTED)) | xargs -r clang-format -i
	@echo $(filter %.py,$(LINTED)) | xargs -r $(PYTHON_ENV)/bin/ruff format --quiet
