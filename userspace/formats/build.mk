# protoc-c turns pprof.proto into a header and a source file, which pprof/messages.c includes.
GENERATED += $(BUILD)/generated/pprof.pb-c.h

$(BUILD)/generated/pprof.pb-c.h: userspace/formats/pprof/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

# The compiler's lists of dependencies leave out generated files, since it takes them for the system's.
$(foreach kind,release sanitized fuzzing,$(patsubst %.c,$(BUILD)/$(kind)/%.o,$(wildcard userspace/formats/pprof/*.c))): \
	$(BUILD)/generated/pprof.pb-c.h
