# Programs whose code changes under its address.
CHANGING_FROM := tests/workloads/changing
CHANGING_TO := $(BUILD)/workloads/changing

TEST_PROGRAMS += $(addprefix $(CHANGING_TO)/,swapper generator huge_text huge_text-lld a.so b.so)

$(addprefix $(CHANGING_TO)/,swapper generator huge_text): $(CHANGING_TO)/%: $(CHANGING_FROM)/%.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -o $@ $<

$(CHANGING_TO)/huge_text-lld: $(CHANGING_FROM)/huge_text.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -fuse-ld=lld -o $@ $<

$(CHANGING_TO)/a.so $(CHANGING_TO)/b.so: $(CHANGING_TO)/%.so: $(CHANGING_FROM)/twin.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -shared -fPIC -DNAME=in_$* -o $@ $<
