TEST_PROGRAMS += $(BUILD)/workloads/addon.node

$(BUILD)/workloads/addon.node: tests/workloads/node/addon.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -fomit-frame-pointer -shared -fPIC -o $@ $<
