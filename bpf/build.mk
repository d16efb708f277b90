# The BPF object, and the skeleton header that embeds it. Version 3 of the instruction set has the atomic exchanges.
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Wextra -Wno-unused-parameter \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror) -D__TARGET_ARCH_$(ARCH:x86_64=x86) \
	-idirafter $(SYSROOT)/usr/include/$(shell $(CC) -print-multiarch) -iquote . -iquote $(BUILD)/include -fdebug-compilation-dir=.
GENERATED += $(BUILD)/generated/flametap.skel.h $(BUILD)/generated/names.skel.h

# Each of these includes one header of every runtime that has it. The preprocessor cannot do that from the table.
RUNTIME_LISTS := $(foreach list,types rules walkers,$(BUILD)/include/runtime_$(list).h)
GENERATED += $(RUNTIME_LISTS)
$(RUNTIME_LISTS): $(BUILD)/include/runtime_%.h: bpf/runtimes/runtimes.def
	@mkdir -p $(@D)
	printf '#include "%s"\n' $(sort $(wildcard bpf/runtimes/*/$(*:walkers=walk).h)) > $@

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c $(RUNTIME_LISTS) $(shell find bpf -name "*.h" -o -name "*.def") | $(BUILD)/packages-found
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c -o $@ $<

# Linking drops the DWARF and keeps the BTF.
$(BUILD)/bpf/flametap.o: $(BUILD)/bpf/flametap.bpf.o $(BUILD)/bpf/lean.bpf.o $(BUILD)/bpf/basic.bpf.o
$(BUILD)/bpf/names.o: $(BUILD)/bpf/names.bpf.o
$(BUILD)/bpf/flametap.o $(BUILD)/bpf/names.o:
	$(BPFTOOL) gen object $@ $^

$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name $*_bpf > $@

# The skeleton is included as a system header, which dependency files leave out.
$(foreach kind,release sanitized fuzzing static,$(BUILD)/$(kind)/userspace/sources/bpf/program.o): $(BUILD)/generated/flametap.skel.h
$(foreach kind,release sanitized fuzzing static,$(BUILD)/$(kind)/userspace/symbols/kernel/oracle.o): $(BUILD)/generated/names.skel.h
