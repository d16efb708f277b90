# `make CROSS=arm64`: builds with what `scripts/install-packages arm64` has put in the cache.
CACHE := $(or $(FLAMETAP_CACHE),/var/cache/flametap)
SYSROOT := $(CACHE)/arm64
BUILD ?= build/arm64
# A CC such as "ccache gcc" keeps its first word.
CROSS_TOOLS := $(filter %ccache,$(CC)) $(CACHE)/arm64-gcc/usr/bin/aarch64-linux-gnu-
CC := $(CROSS_TOOLS)gcc-12 --sysroot=$(SYSROOT)
CXX := $(CROSS_TOOLS)g++-12 --sysroot=$(SYSROOT)
EMULATOR := qemu-aarch64 -L $(SYSROOT)
DEB_SETTINGS := DEB_HOST_ARCH=arm64 SYSROOT=$(SYSROOT) STRIP=aarch64-linux-gnu-strip
export GOARCH := arm64
