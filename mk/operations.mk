# `make operations-table` rewrites the listing that ends docs/operations.md. A test says when.

.PHONY: operations-table
operations-table: $(BUILD)/nnref
	@{ sed '/^\$$ nnref ops$$/q' docs/operations.md && $(BUILD)/nnref ops && echo '```'; } \
	    >$(BUILD)/operations.md
	@cp $(BUILD)/operations.md docs/operations.md
