# Workloads whose waits, calls, bytes and events are known. They have no frame pointers.
MEASURES_FROM := tests/workloads/measures
MEASURES_TO := $(BUILD)/workloads/measures
TEST_PROGRAMS += $(addprefix $(MEASURES_TO)/,waits adjacent calls events allocs leaks leaks-static throws goroutines)

$(MEASURES_TO)/%: $(MEASURES_FROM)/%.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -o $@ $<

$(MEASURES_TO)/%: $(MEASURES_FROM)/%.cpp tests/workloads/burn.h
	@mkdir -p $(@D)
	$(CXX) -std=gnu++17 -iquote . -O2 -g -fno-builtin -Wall -Wextra -pthread -o $@ $<

$(MEASURES_TO)/leaks-static: $(MEASURES_FROM)/leaks.cpp tests/workloads/burn.h
	@mkdir -p $(@D)
	$(CXX) -std=gnu++17 -iquote . -O2 -g -fno-builtin -static -pthread -o $@ $<

$(MEASURES_TO)/goroutines: $(MEASURES_FROM)/goroutines.go
	@mkdir -p $(@D)
	GOCACHE="$(abspath $(BUILD))/go-cache" CGO_ENABLED=0 go build -o $@ $<
