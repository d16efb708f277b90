# split.c as each linker and each kind of executable lays it out.
LAYOUT_pie := -pie -fPIE
LAYOUT_no-pie := -no-pie -fno-PIE
LAYOUT_static := -static
LAYOUT_lld := -fuse-ld=lld
LAYOUT_mold := -fuse-ld=mold
LAYOUT_libsplit.so := -shared -fPIC
TEST_PROGRAMS += $(addprefix $(BUILD)/workloads/layouts/,pie no-pie static lld mold libsplit.so shared stripped)

$(BUILD)/workloads/layouts/stripped: $(BUILD)/workloads/layouts/pie
	objcopy --only-keep-debug $< $@.debug
	objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(BUILD)/workloads/layouts/shared: $(BUILD)/workloads/layouts/libsplit.so
	$(CC) -o $@ -L$(@D) -lsplit -Wl,-rpath,'$$ORIGIN'

$(BUILD)/workloads/layouts/%: tests/workloads/split.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(FRAME_POINTERS) $(LAYOUT_$*) -o $@ $<
