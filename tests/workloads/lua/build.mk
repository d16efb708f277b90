# A host with Debian's Lua as a shared library, linked in, and linked in with no trace of its symbols.
LUA_HOSTS = $(addprefix $(BUILD)/workloads/host-,shared linked stripped)
TEST_PROGRAMS += $(LUA_HOSTS)
LUA_shared = -llua5.4
LUA_linked = -l:liblua5.4.a
LUA_stripped = -l:liblua5.4.a -s -no-pie -Wl,--gc-sections

$(LUA_HOSTS): $(BUILD)/workloads/host-%: tests/workloads/lua/host.c
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -o $@ $< $(LUA_$*) -lm -pthread
