# The script and the styles are embedded in flame.c, each as a list of bytes.
FLAME_BUILD := $(BUILD)/generated/flame
FLAME_ASSETS := $(addprefix $(FLAME_BUILD)/,script.js.inc picture.css.inc app.css.inc page.css.inc)
GENERATED += $(FLAME_ASSETS)

# A script in an SVG cannot be a module, so the modules are joined in one block, where two things of one name are an
# error. An import must fit on one line, and no module may use another while it loads. Type comments are left out.
$(FLAME_BUILD)/script.js: $(sort $(wildcard userspace/flame/script/*.js))
	@mkdir -p $(@D)
	{ echo '"use strict"; {' && sed -E '/^import /d; s/^export //; /^\s*(\/\/|\/\*\*$$|\/\*\*[^/]*\*\/$$|\* |\*\/?$$)/d' $^ && \
		echo 'start(); }'; } >$@

$(FLAME_BUILD)/%.css: userspace/flame/%.css
	@mkdir -p $(@D)
	cp $< $@

$(FLAME_BUILD)/%.inc: $(FLAME_BUILD)/%
	od -An -v -tu1 $< | sed -E 's/ +([0-9]+)/\1,/g' >$@

# The compiler does not list what it includes from the generated folder.
$(foreach flavour,release sanitized fuzzing,$(BUILD)/$(flavour)/userspace/flame/flame.o): $(FLAME_ASSETS)
