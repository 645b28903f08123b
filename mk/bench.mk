# nnref's speed against LiteRT's and ONNX Runtime's. docs/performance.md has the method.

# The models that shared/tools/make_bench_models.py makes, in an environment with TensorFlow.
BENCH_MODELS ?= build/bench-models
BENCH_ENV ?= build/venv-tensorflow

.PHONY: bench

$(BUILD)/tools/peak: tools/peak.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(HOSTED_FLAGS) $< -o $@

$(BUILD)/tools/operations: $(call objects,tools/operations.c $(call sources,base bf16 quant kernels))
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -lm -o $@

$(PYTHON_ENV)/.peers: tools/requirements-bench.txt $(PYTHON_ENV)/.oracle
	$(PYTHON_ENV)/bin/pip install --quiet -r $<
	@touch $@

$(BENCH_MODELS)/yolox_tiny_int8.tflite:
	@$(SETUP) python
	python3 -m venv $(BENCH_ENV)
	$(BENCH_ENV)/bin/pip install --quiet tensorflow==2.22.0 pillow
	$(BENCH_ENV)/bin/python $(SHARED)/tools/make_bench_models.py $(BENCH_MODELS)

BENCH_CACHE = $(or $(CACHE),build/suites)

# The models that two suites export, quantize and download.
$(BENCH_CACHE)/bench.done: | all $(PYTHON_ENV)/.oracle
	SEEDS=1 BUILD=$(BUILD) SHARED=$(SHARED) PYTHON_ENV=$(PYTHON_ENV) \
	    bash -c '. tests/conformance/common.sh && minilm && tests/conformance/run exports'
	@touch $@

# BENCH holds the script's arguments, such as "speed --only int8 --threads 1".
needs_models = $(filter-out growth language operations,$(or $(BENCH),all))
bench: $(BUILD)/nnref $(BUILD)/tools/peak $(BUILD)/tools/operations $(PYTHON_ENV)/.peers
bench: $(if $(needs_models),$(BENCH_MODELS)/yolox_tiny_int8.tflite $(BENCH_CACHE)/bench.done)
	@$(SETUP) +time
	@$(PYTHON_ENV)/bin/python tools/bench.py --build $(BUILD) --shared $(SHARED) \
	    --models $(BENCH_MODELS) --cache $(BENCH_CACHE) $(BENCH)
