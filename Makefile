# `make` builds build/flametap. Every .c file under userspace/ is part of it.
# install, static and deb are in scripts/dist/build.mk. `make CROSS=arm64` builds build/arm64/flametap.
include $(CROSS:%=scripts/cross/%.mk)
ARCH := $(patsubst aarch64,arm64,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
CLANG ?= clang
# Debian keeps bpftool in sbin. Ubuntu's is a wrapper that wants the running kernel's own build, though any will do.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool /usr/sbin/bpftool) bpftool)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-unused-parameter \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
INCLUDES := -D_GNU_SOURCE -iquote userspace -iquote . -iquote $(BUILD)/include -isystem $(BUILD)/generated
COMPILE = -std=gnu11 -pthread $(WARNINGS) $(INCLUDES) $(CPPFLAGS) -MMD -MP
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LIBRARIES := -lbpf -ldw -lelf -llzma -lzstd -liberty -lyajl -lprotobuf-c -lncursesw -ltinfo -levent -lz -lm -pthread
HEADERS := bpf/libbpf.h elfutils/debuginfod.h dwarf.h libelf.h lzma.h zstd.h libiberty/demangle.h yajl/yajl_parse.h \
	protobuf-c/protobuf-c.h curses.h event2/event.h zlib.h capstone/capstone.h openssl/ssl.h

# Files of any architecture can be named, but only our own can be sampled.
SOURCES := $(sort $(shell find userspace -name "*.c" ! -path "userspace/arch/*/native/*") $(wildcard userspace/arch/$(ARCH)/native/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/release/%.o)
LIBRARY_SOURCES := $(filter-out userspace/cli/main.c,$(SOURCES))

all: $(BUILD)/flametap

# A folder's build.mk holds the rules for what it generates or embeds. It may add to GENERATED (headers that must exist
# before any source is compiled) and to TEST_PROGRAMS.
GENERATED :=
TEST_PROGRAMS :=
include $(wildcard bpf/build.mk userspace/*/build.mk tests/build.mk tests/*/build.mk tests/*/*/build.mk scripts/*/build.mk)

# Without this, a missing package shows as a missing header, halfway through.
$(GENERATED): | $(BUILD)/packages-found
$(BUILD)/packages-found: scripts/packages/build
	@mkdir -p $(@D)
	@{ command -v $(firstword $(CLANG)) && command -v $(BPFTOOL) && command -v protoc-c && \
		printf '#include <%s>\n' $(HEADERS) | $(CC) $(CPPFLAGS) -M -x c -; } >/dev/null || \
		{ echo "Something that the build needs is missing. Run: sudo scripts/install-packages build $(CROSS)" >&2; exit 1; }
	@touch $@

$(BUILD)/flametap: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LIBRARIES)

$(BUILD)/release/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CFLAGS) -c -o $@ $<

$(BUILD)/sanitized/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(SANITIZE) -c -o $@ $<

$(BUILD)/fuzzing/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CLANG) $(COMPILE) $(SANITIZE) -fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/sanitized/libflametap.a: $(LIBRARY_SOURCES:%.c=$(BUILD)/sanitized/%.o)
$(BUILD)/fuzzing/libflametap.a: $(patsubst %.c,$(BUILD)/fuzzing/%.o,$(filter-out userspace/cli/%,$(SOURCES)))
$(BUILD)/%/libflametap.a:
	rm -f $@ && $(AR) rcsT $@ $^

# tests/unit/NAME_test.c and tests/fuzz/NAME_fuzz.c are each one program. Other .c files in tests/unit/ serve them all.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/sanitized/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*_fuzz.c))

$(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(UNIT_SUPPORT) $(BUILD)/sanitized/libflametap.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ -lcmocka -Wl,--as-needed $(LIBRARIES)

$(BUILD)/fuzz/%: $(BUILD)/fuzzing/tests/fuzz/%.o $(BUILD)/fuzzing/libflametap.a
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ -Wl,--as-needed $(LIBRARIES)

unit-tests: $(UNIT_TESTS)
fuzzers: $(FUZZERS)
test-programs: $(TEST_PROGRAMS)
generated: $(GENERATED)

# scripts/lint asks for these.
LINT_FLAGS = -std=gnu11 $(INCLUDES) $(LINT_INCLUDES) $(CPPFLAGS)
LINT_MODEL_FLAGS = $(LINT_FLAGS) -include scripts/lib/analyzer.h
LINT_ARM64_FLAGS = $(LINT_MODEL_FLAGS) -D__TARGET_ARCH_arm64
LINT_BPF_FLAGS = $(BPF_FLAGS)
print-%:
	@echo $($*)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -path $(BUILD)/arm64 -prune -o -name '*.d' -print 2>/dev/null)
.PHONY: all unit-tests fuzzers test-programs generated clean
.SECONDARY:
.DELETE_ON_ERROR:
