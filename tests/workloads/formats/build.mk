TEST_PROGRAMS += $(BUILD)/workloads/failing_malloc.so

$(BUILD)/workloads/failing_malloc.so: tests/workloads/formats/failing_malloc.c
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -shared -fPIC -o $@ $<
