# The outside suites: each script in tests/conformance holds nnref against material in $(SHARED).

SUITES ?= $(filter-out common,$(basename $(notdir $(wildcard tests/conformance/*.sh))))
# These run under the sanitizers too, but not in CI, which has no time for it.
SANITIZED_SUITES = $(if $(QUICK),,$(filter nnapi operations,$(SUITES)))

.PHONY: conformance suites

$(PYTHON_ENV)/.created:
	@$(SETUP) python
	python3 -m venv $(PYTHON_ENV)
	@touch $@

$(PYTHON_ENV)/.oracle: $(PYTHON_ENV)/.created tools/requirements-onnx.txt
	$(PYTHON_ENV)/bin/pip install --quiet -r $(SHARED)/tools/requirements.txt -r tools/requirements-onnx.txt
	@touch $@

conformance:
	@test -d $(SHARED)/tools || { echo "$(SHARED) is missing: set SHARED to the outside suites"; exit 2; }
	@$(SETUP) conformance
	@$(MAKE) --no-print-directory $(PARALLEL) all $(if $(SANITIZED_SUITES),sanitized) $(PYTHON_ENV)/.oracle
	@$(MAKE) --no-print-directory $(PARALLEL) --keep-going --output-sync suites \
	    $(SANITIZED_SUITES:%=sanitized-suite-%)

suites: $(SUITES:%=suite-%)

# $(call run-suite,BUILD)
run-suite = BUILD=$(1) SHARED=$(SHARED) PYTHON_ENV=$(PYTHON_ENV) tests/conformance/run $*

suite-%: all $(PYTHON_ENV)/.oracle | $(BUILD)/obj/.conformance-packages
	@$(call run-suite,$(BUILD))

sanitized-suite-%: sanitized $(PYTHON_ENV)/.oracle | $(BUILD)/obj/.conformance-packages
	@$(call run-suite,$(BUILD)/asan)
