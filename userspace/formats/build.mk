# protoc-c turns NAME/NAME.proto into a header and a source file, which NAME/messages.c includes.
# The compiler's lists of dependencies leave out generated files, since it takes them for the system's.
define protobuf_rules
GENERATED += $$(BUILD)/generated/$1.pb-c.h

$$(BUILD)/generated/$1.pb-c.h: userspace/formats/$1/$1.proto
	@mkdir -p $$(@D)
	protoc-c --proto_path=$$(<D) --c_out=$$(@D) $$<

$$(foreach kind,release sanitized fuzzing,$$(patsubst %.c,$$(BUILD)/$$(kind)/%.o,$$(wildcard userspace/formats/$1/*.c))): \
	$$(BUILD)/generated/$1.pb-c.h
endef
$(foreach name,pprof otlp,$(eval $(call protobuf_rules,$(name))))
