# The Verilog examples: each must match its profile bit for bit, and fail with its planted bug.

.PHONY: test-verilog

# $(call simulate,ARGUMENTS,STATUS)
simulate = BUILD=$(BUILD) examples/fpga/simulate.sh $(1) >$(BUILD)/verilog.log 2>&1; \
	[ $$? = $(2) ] || { cat $(BUILD)/verilog.log; echo "$(1): the exit status is not $(2)"; exit 1; }

test-verilog:
	@$(SETUP) +iverilog
	@$(MAKE) --no-print-directory $(PARALLEL) $(BUILD)/nnref
	@for example in bf16_tree int8_conv; do \
	    for seed in 1 2 3 4 5; do SEED=$$seed $(call simulate,$$example,0); done; \
	    $(call simulate,$$example -DPLANTED_BUG,1); \
	    echo "$$example: exact on 5 inputs, and the planted bug is caught"; \
	done
