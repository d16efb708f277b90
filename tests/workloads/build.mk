# Programs whose true profile is known. tests/workloads/NAME.c becomes build/workloads/NAME, with frame pointers.
# A sub-folder has a build.mk of its own, whose recipes can start with $(WORKLOAD_CC) and add their own flags.
WORKLOAD_CC = $(CC) -std=gnu11 -D_GNU_SOURCE -iquote . -pthread -O2 -g $(WARNINGS)
FRAME_POINTERS := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer

TEST_PROGRAMS += $(patsubst tests/workloads/%.c,$(BUILD)/workloads/%,$(wildcard tests/workloads/*.c))

$(BUILD)/workloads/%: tests/workloads/%.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(FRAME_POINTERS) -o $@ $<
