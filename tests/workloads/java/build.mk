# Classes that every JVM from 8 on can run, and their native library.
JAVA_WORKLOADS := $(BUILD)/workloads/java
JAVA_INCLUDE = $(dir $(realpath $(shell command -v javac)))../include
TEST_PROGRAMS += $(JAVA_WORKLOADS)/Shapes.class $(JAVA_WORKLOADS)/libshapes.so $(JAVA_WORKLOADS)/edges
LINT_INCLUDES += -isystem $(JAVA_INCLUDE) -isystem $(JAVA_INCLUDE)/linux

$(JAVA_WORKLOADS)/Shapes.class: $(wildcard tests/workloads/java/*.java)
	javac --release 8 -Xlint:all,-options -Werror -encoding UTF-8 -d $(@D) $^

$(JAVA_WORKLOADS)/libshapes.so: tests/workloads/java/shapes.c tests/workloads/burn.h
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -isystem $(JAVA_INCLUDE) -isystem $(JAVA_INCLUDE)/linux -shared -fPIC -o $@ $<

$(JAVA_WORKLOADS)/edges: tests/workloads/java/call_graphs.py
	@mkdir -p $(@D)/graphs
	python3 $< $(@D)/graphs > $@
	javac --release 8 -nowarn -d $(@D)/graphs $(@D)/graphs/*.java
