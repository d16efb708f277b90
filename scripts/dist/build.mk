# What leaves the checkout: make install, make static and make deb.
VERSION := $(shell sed -n 's/.*FLAMETAP_VERSION "\(.*\)"/\1/p' userspace/base/version.h)
DESTINATION = $(DESTDIR)$(PREFIX)
# Debian's zsh looks in a different folder under /usr than under /usr/local.
ZSH_COMPLETIONS ?= share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)
INSTALLED := bin/flametap share/man/man1/flametap.1 share/bash-completion/completions/flametap \
	$(ZSH_COMPLETIONS)/_flametap lib/systemd/system/flametap.service

install: $(BUILD)/flametap
	install -D -m 755 $< "$(DESTINATION)/bin/flametap"
	$(call install_output,$(EMULATOR) $< generate man,share/man/man1/flametap.1)
	$(call install_output,$(EMULATOR) $< generate bash,share/bash-completion/completions/flametap)
	$(call install_output,$(EMULATOR) $< generate zsh,$(ZSH_COMPLETIONS)/_flametap)
	$(call install_output,sed 's|/usr/bin/|$(PREFIX)/bin/|' scripts/dist/flametap.service,lib/systemd/system/flametap.service)

# Through a pipe, so that `sudo make install` leaves no file of root's in the checkout.
install_output = text=$$($1) && printf '%s\n' "$$text" | install -D -m 644 /dev/stdin "$(DESTINATION)/$2"

uninstall:
	cd "$(DESTINATION)" && rm -f $(INSTALLED)

# libdw and libelf use bzip2, and zstd from version 0.189.
if_archive = $(if $(filter /%,$(shell $(CC) -print-file-name=lib$1.a)),-l$1)
# The usual binary loads these when it needs them, so that they do not slow every start.
ON_DEMAND_LIBRARIES := -lcapstone -levent_openssl -lssl -lcrypto
STATIC_LIBRARIES = $(patsubst -lyajl,-lyajl_s,$(LIBRARIES)) $(ON_DEMAND_LIBRARIES) $(call if_archive,bz2) \
	$(call if_archive,zstd)

static: $(BUILD)/static/flametap
# The linker warns that name look-ups and dlopen load libraries, which static.c prevents.
$(BUILD)/static/flametap: $(OBJECTS) $(BUILD)/release/scripts/dist/static.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -static -Wl,--strip-debug,--wrap=dlopen,--wrap=dlerror -o $@ $^ \
		-Wl,--start-group $(STATIC_LIBRARIES) -Wl,--end-group 2>$@.log || { cat $@.log >&2; exit 1; }

deb: $(BUILD)/flametap
	rm -rf $(BUILD)/deb
	umask 022 && $(MAKE) install DESTDIR="$(abspath $(BUILD))/deb" PREFIX=/usr
	$(DEB_SETTINGS) scripts/dist/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

.PHONY: install uninstall static deb
