# Built as a distribution would: optimised, with no frame pointers.
example: $(BUILD)/example
$(BUILD)/example: scripts/example/example.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -g -fomit-frame-pointer -pthread $(WARNINGS) -o $@ $< -lz

TEST_PROGRAMS += $(BUILD)/example
.PHONY: example
