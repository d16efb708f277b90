# Debian's Python as a shared library, and as a static program with no symbols at all.
SYSTEM_PYTHON = $(notdir $(realpath /usr/bin/python3))
TEST_PROGRAMS += $(addprefix $(BUILD)/workloads/,python-shared python-static)

$(BUILD)/workloads/python-shared: tests/workloads/runtimes/python.c
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -o $@ $< -l$(SYSTEM_PYTHON)

# The linker warns of each use of NSS and dlopen, so its output is shown only if it fails.
$(BUILD)/workloads/python-static: tests/workloads/runtimes/python.c
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -static -s -o $@ $< -l$(SYSTEM_PYTHON) -lexpat -lz -lm 2>$@.log || { cat $@.log; false; }

TEST_PROGRAMS += $(BUILD)/workloads/runtimes/parked
$(BUILD)/workloads/runtimes/parked: tests/workloads/runtimes/parked.go
	@mkdir -p $(@D)
	GOCACHE="$(abspath $(BUILD))/go-cache" CGO_ENABLED=0 go build -ldflags='-s -w' -o $@ $<
