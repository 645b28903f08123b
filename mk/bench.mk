# nnref's speed against LiteRT's and ONNX Runtime's. docs/performance.md has the method.

# The models that shared/tools/make_bench_models.py makes, in an environment with TensorFlow.
BENCH_MODELS ?= build/bench-models
BENCH_ENV ?= build/venv-tensorflow

.PHONY: bench

$(BUILD)/tools/peak: tools/peak.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(HOSTED_FLAGS) $< -o $@

$(PYTHON_ENV)/.peers: tools/requirements-bench.txt $(PYTHON_ENV)/.oracle
	$(PYTHON_ENV)/bin/pip install --quiet -r $<
	@touch $@

$(BENCH_MODELS)/yolox_tiny_int8.tflite:
	@$(SETUP) python
	python3 -m venv $(BENCH_ENV)
	$(BENCH_ENV)/bin/pip install --quiet tensorflow==2.22.0 pillow
	$(BENCH_ENV)/bin/python $(SHARED)/tools/make_bench_models.py $(BENCH_MODELS)

# BENCH holds the script's arguments, such as "speed --only int8 --threads 1".
bench: $(BUILD)/nnref $(BUILD)/tools/peak $(PYTHON_ENV)/.peers
bench: $(if $(filter-out growth language,$(or $(BENCH),all)),$(BENCH_MODELS)/yolox_tiny_int8.tflite)
	@$(SETUP) +time
	@$(PYTHON_ENV)/bin/python tools/bench.py --build $(BUILD) --shared $(SHARED) \
	    --models $(BENCH_MODELS) $(BENCH)
