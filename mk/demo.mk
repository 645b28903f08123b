# `make demo`: run the model in testdata/, then judge a sound dump of it and one with a planted bug.

.PHONY: demo
demo:
	@$(MAKE) --no-print-directory -s $(BUILD)/nnref
	@tools/demo.sh $(BUILD)/nnref
