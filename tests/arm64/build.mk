# What the tests of arm64 need, with `make CROSS=arm64`: arm64-main-programs for scripts/test, and arm64-programs for
# scripts/test-arm64. A guest's test lists its own.
ifeq ($(ARCH),arm64)
guest_programs = $(patsubst build/%,$(BUILD)/%,$(filter-out %/,$(filter build/%,$(shell sed -n 's/^\# files: //p' $1))))

arm64-main-programs: all static $(BUILD)/rows_test $(BUILD)/workloads/split $(BUILD)/workloads/unwind/frames-pie \
	$(call guest_programs,tests/guest/arm64/main.bash)
arm64-programs: all $(BUILD)/workloads/split \
	$(call guest_programs,tests/guest/arm64/*.bash $(addprefix tests/guest/,unwinding.bash measures.bash))

$(BUILD)/release/libflametap.a: $(LIBRARY_SOURCES:%.c=$(BUILD)/release/%.o)
$(BUILD)/rows_test: $(BUILD)/release/tests/arm64/rows_test.o $(BUILD)/release/libflametap.a
	$(CC) -o $@ $^ -lcmocka -Wl,--as-needed $(LIBRARIES)

.PHONY: arm64-main-programs arm64-programs
endif
