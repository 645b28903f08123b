# The Python package's tests, against the build folder.

.PHONY: test-python

$(PYTHON_ENV)/.pytest: $(PYTHON_ENV)/.created
	$(PYTHON_ENV)/bin/pip install --quiet pytest ai-edge-litert==2.4.1 onnx onnxruntime
	@touch $@

test-python:
	@$(SETUP) python
	@$(MAKE) --no-print-directory $(PARALLEL) $(BUILD)/nnref $(BUILD)/libnnref.so $(PYTHON_ENV)/.pytest
	@OPENBLAS_NUM_THREADS=1 ORT_DISABLE_TELEMETRY=1 NNREF_BUILD=$(BUILD) PYTHONPATH=$(abspath bindings/python) \
	    $(PYTHON_ENV)/bin/python -m pytest --quiet -p no:cacheprovider $(PYTEST_FLAGS)
