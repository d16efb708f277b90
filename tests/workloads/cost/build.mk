# For the benchmarks of flametap's own cost.
$(BUILD)/workloads/cost/with_bpf_times: tests/workloads/cost/with_bpf_times.c
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -o $@ $< -lbpf
