# Programs for the tests of unwinding. Only `kernels` keeps frame pointers.
UNWIND_FROM := tests/workloads/unwind
UNWIND_TO := $(BUILD)/workloads/unwind
UNWIND_CC = $(WORKLOAD_CC) -fomit-frame-pointer
UNWIND_GO = GOCACHE="$(abspath $(BUILD))/go-cache" go build

# frames-VARIANT is frames.c, built with the flags below.
UNWIND_FLAGS_pie := -Wl,-z,lazy
UNWIND_FLAGS_static := -static -DSTATIC -Wl,--no-eh-frame-hdr
UNWIND_FLAGS_lld := -fuse-ld=lld -Wl,-z,lazy
UNWIND_FLAGS_retpoline := -fuse-ld=lld -Wl,-z,lazy,-z,retpolineplt
UNWIND_FLAGS_retpoline-now := -fuse-ld=lld -Wl,-z,now,-z,retpolineplt
UNWIND_FLAGS_debug-frame := -fno-asynchronous-unwind-tables -gz
UNWIND_FLAGS_signed := -mbranch-protection=standard -fno-omit-frame-pointer -Wl,-z,lazy
UNWIND_FLAGS_untabled := -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer -g0
UNWIND_FRAMES := $(addprefix $(UNWIND_TO)/frames-,pie static lld retpoline retpoline-now debug-frame)

TEST_PROGRAMS += $(UNWIND_FRAMES) $(addprefix $(UNWIND_TO)/,library.so damaged.so split-32 go go-stripped go-cgo sorter \
	go-growth kernels leaving portable-musl portable-musl-static)

$(UNWIND_TO)/frames-%: $(UNWIND_FROM)/frames.c $(UNWIND_FROM)/bare.S tests/workloads/burn.h
	@mkdir -p $(@D)
	$(UNWIND_CC) $(UNWIND_FLAGS_$*) -o $@ $(filter-out %.h,$^)

# For arm64, where clang 14 describes no prologue or epilogue.
$(UNWIND_TO)/frames-clang: $(UNWIND_FROM)/frames.c $(UNWIND_FROM)/bare.S tests/workloads/burn.h
	@mkdir -p $(@D)
	$(CLANG) --target=aarch64-linux-gnu $(SYSROOT:%=--sysroot=%) -D_GNU_SOURCE -iquote . -O2 -fasynchronous-unwind-tables -c -o $@.o $<
	$(WORKLOAD_CC) -o $@ $@.o $(UNWIND_FROM)/bare.S

$(UNWIND_TO)/library.so $(UNWIND_TO)/damaged.so: $(UNWIND_FROM)/library.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(UNWIND_CC) -shared -fPIC $(if $(findstring damaged,$(@F)),-DDAMAGED) -o $@ $<

$(UNWIND_TO)/split-32: tests/workloads/split.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(UNWIND_CC) -m32 -o $@ $<

$(UNWIND_TO)/kernels: $(UNWIND_FROM)/kernels.c $(UNWIND_FROM)/kernels.S tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(FRAME_POINTERS) -rdynamic -o $@ $(filter-out %.h,$^)

$(UNWIND_TO)/leaving: $(UNWIND_FROM)/leaving.cpp tests/workloads/burn.h
	@mkdir -p $(@D)
	$(CXX) -iquote . -O2 -g -o $@ $< -lboost_context

$(UNWIND_TO)/portable-musl $(UNWIND_TO)/portable-musl-static: $(UNWIND_FROM)/portable.c tests/workloads/burn.h
	@mkdir -p $(@D)
	musl-gcc -iquote . -O2 -g $(if $(findstring static,$(@F)),-static) -o $@ $<

$(UNWIND_TO)/go-growth: $(UNWIND_FROM)/growth.go
	CGO_ENABLED=0 $(UNWIND_GO) -o $@ $^

$(UNWIND_TO)/go: $(UNWIND_FROM)/goroutines.go $(UNWIND_FROM)/pure.go
	CGO_ENABLED=0 $(UNWIND_GO) -o $@ $^

$(UNWIND_TO)/go-stripped: $(UNWIND_FROM)/goroutines.go $(UNWIND_FROM)/pure.go
	CGO_ENABLED=0 $(UNWIND_GO) -ldflags='-s -w' -o $@ $^

$(UNWIND_TO)/go-cgo: $(UNWIND_FROM)/goroutines.go $(UNWIND_FROM)/cgo.go
	CC="$(CC)" CGO_ENABLED=1 $(UNWIND_GO) -buildmode=pie -o $@ $^

$(UNWIND_TO)/sorter: $(UNWIND_FROM)/sorter.rs
	@mkdir -p $(@D)
	rustc -O -o $@ $<
