# The manual's links, flags and commands, in a stand-in for a checkout whose build/ is this build.

.PHONY: test-manual
test-manual: all
	@$(SETUP) +python3 +iverilog
	@rm -rf $(BUILD)/manual && mkdir -p $(BUILD)/manual/build
	@ln -s $(abspath examples include testdata) $(BUILD)/manual
	@ln -s $(abspath $(BUILD)/nnref $(BUILD)/libnnref.a) $(BUILD)/manual/build
	@BUILD=build python3 tests/manual/pages.py $(BUILD)/manual
