TEST_PROGRAMS += $(BUILD)/workloads/failing_malloc.so $(BUILD)/workloads/famine.so

$(BUILD)/workloads/%.so: tests/workloads/formats/%.c
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -shared -fPIC -o $@ $<
