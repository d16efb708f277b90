# Programs for the tests of names. The tests derive the other forms (stripped, compressed, dwz) themselves.
SYMBOLS_FROM := tests/workloads/symbols
SYMBOLS_TO := $(BUILD)/workloads/symbols

TEST_PROGRAMS += $(SYMBOLS_TO)/symbolize

$(SYMBOLS_TO)/objects.a: $(LIBRARY_SOURCES:%.c=$(BUILD)/release/%.o)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcsT $@ $^

$(SYMBOLS_TO)/symbolize: $(BUILD)/release/$(SYMBOLS_FROM)/symbolize.o $(SYMBOLS_TO)/objects.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LIBRARIES)

# NAME-VARIANT is NAME.c, built with the flags below.
SYMBOLS_FLAGS_pie := -pie -fPIE
SYMBOLS_FLAGS_fixed := -no-pie -fno-PIE
SYMBOLS_FLAGS_static := -static
SYMBOLS_FLAGS_static-pie := -static-pie -fPIE
SYMBOLS_FLAGS_gold := -fuse-ld=gold
SYMBOLS_FLAGS_lld := -fuse-ld=lld
SYMBOLS_FLAGS_mold := -fuse-ld=mold
SYMBOLS_FLAGS_ibt := -fcf-protection -Wl,-z,ibtplt
SYMBOLS_FLAGS_now := -Wl,-z,now
SYMBOLS_FLAGS_narrow := -m32
SYMBOLS_FLAGS_no-id := -Wl,--build-id=none
SYMBOLS_FLAGS_renamed := -Douter=impostor
SYMBOLS_FLAGS_dwarf2 := -gdwarf-2
SYMBOLS_FLAGS_dwarf4 := -gdwarf-4
SYMBOLS_FLAGS_dwarf64 := -gdwarf64
SYMBOLS_FLAGS_lto := -flto
SYMBOLS_VARIANTS := pie fixed static static-pie gold lld mold ibt now narrow no-id renamed dwarf2 dwarf4 dwarf64 lto

TEST_PROGRAMS += $(addprefix $(SYMBOLS_TO)/,$(SYMBOLS_VARIANTS:%=layers-%) layers-clang layers-go oddities shapes \
	shapes-clang pages foreign-arm64)

$(SYMBOLS_VARIANTS:%=$(SYMBOLS_TO)/layers-%): $(SYMBOLS_TO)/layers-%: $(SYMBOLS_FROM)/layers.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -Wl,--build-id $(SYMBOLS_FLAGS_$*) -o $@ $<

$(SYMBOLS_TO)/layers-clang: $(SYMBOLS_FROM)/layers.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(CLANG) -iquote . -O2 -g -gdwarf-5 -ffunction-sections -o $@ $<

$(SYMBOLS_TO)/layers-go: $(SYMBOLS_FROM)/layers.go
	@mkdir -p $(@D)
	GOCACHE="$(abspath $(BUILD))/go-cache" CGO_ENABLED=0 go build -ldflags='-s -w' -o $@ $<

$(SYMBOLS_TO)/oddities: $(SYMBOLS_FROM)/oddities.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -falign-functions=1 -o $@ $<

$(SYMBOLS_TO)/shapes: $(SYMBOLS_FROM)/shapes.cpp
	@mkdir -p $(@D)
	$(CXX) -O2 -g -o $@ $<

$(SYMBOLS_TO)/shapes-clang: $(SYMBOLS_FROM)/shapes.cpp
	@mkdir -p $(@D)
	$(CLANG) --driver-mode=g++ -O2 -g -Wno-unknown-attributes -ffunction-sections -Wl,--gc-sections -o $@ $<

$(SYMBOLS_TO)/pages: $(SYMBOLS_FROM)/pages.cpp
	@mkdir -p $(@D)
	$(CXX) -O2 -g -fcf-protection=none -Wl,--build-id,--export-dynamic-symbol=counted -o $@ $<

$(SYMBOLS_TO)/foreign-arm64: $(SYMBOLS_FROM)/foreign.c
	@mkdir -p $(@D)
	$(CLANG) --target=aarch64-linux-gnu -O2 -g -nostdlib -shared -fuse-ld=lld -Wl,--build-id -o $@ $<

# Two builds of victim.c, each as a program, a static program and a library.
SYMBOLS_BUILD_genuine := -DNAME=genuine -DSTACK_USE=16
SYMBOLS_BUILD_impostor := -DNAME=impostor -DSTACK_USE=80
SYMBOLS_VICTIMS := $(SYMBOLS_TO)/genuine $(SYMBOLS_TO)/impostor
SYMBOLS_HELPERS := $(SYMBOLS_TO)/launcher $(SYMBOLS_TO)/bpf_burner
TEST_PROGRAMS += $(SYMBOLS_VICTIMS) $(SYMBOLS_VICTIMS:=-static) $(SYMBOLS_VICTIMS:=.so) $(SYMBOLS_HELPERS)

$(SYMBOLS_VICTIMS): $(SYMBOLS_TO)/%: $(SYMBOLS_FROM)/victim.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(SYMBOLS_BUILD_$*) -fomit-frame-pointer -o $@ $<

$(SYMBOLS_VICTIMS:=-static): $(SYMBOLS_TO)/%-static: $(SYMBOLS_FROM)/victim.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(SYMBOLS_BUILD_$*) -fomit-frame-pointer -static -o $@ $<

$(SYMBOLS_VICTIMS:=.so): $(SYMBOLS_TO)/%.so: $(SYMBOLS_FROM)/victim.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(SYMBOLS_BUILD_$*) -fomit-frame-pointer -shared -fPIC -o $@ $<

$(SYMBOLS_HELPERS): $(SYMBOLS_TO)/%: $(SYMBOLS_FROM)/%.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -o $@ $<
