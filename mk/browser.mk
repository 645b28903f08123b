# The HTML reports, opened in Chromium.

.PHONY: test-browser
test-browser:
	@$(SETUP) +chromium +python3
	@$(MAKE) --no-print-directory $(PARALLEL) $(BUILD)/nnref
	@python3 tests/browser/reports.py $(BUILD)/nnref
