#!/usr/bin/env bats
# Lua's functions among the native frames.

load helpers
load oracle

setup() {
	common_setup
	needs_bpf
	needs lua5.4
	# A traceback cuts a long path.
	cp "$ROOT/tests/workloads/lua/shapes.lua" .
}

# check_shapes ARGUMENT...: those of `record`, for shapes.lua.
check_shapes() {
	"$FLAMETAP" record --lines -o p.json "$@" >printed
	assert_shapes
}

assert_shapes() {
	assert_chains p.json '[lua]' spin printed
	"$FLAMETAP" convert p.json -o p.folded
	refute_samples p.folded '\[incomplete\].*;spin'
}

check_version() {
	check_shapes -- "$RUNTIME_HOME/bin/lua" shapes.lua 0.015
}

@test "Debian's stripped lua5.4 has the names and lines of debug.traceback, through coroutines too" {
	check_shapes --unwind copy -- lua5.4 shapes.lua 0.015
	check_shapes -- lua5.4 shapes.lua 0.015
	assert_share_at_least p.folded '_start_call_main;main chunk;all;' 100 ';spin'
	assert_contains "$(jq -r '.shared.frames[] | select(.name == "spin") | "\(.kind) \(.file):\(.line)"' p.json)" \
		"interpreted shapes.lua:$(grep -n 'sum + i' shapes.lua | cut -d: -f1)"
}

@test "each version has the names and lines of debug.traceback" {
	each_version lua check_version
}

@test "a host has Lua's functions around its own, in a thread of a forked worker" {
	record_from_gate "$WORKLOADS/host-shared" shapes.lua 0.03
	assert_shapes
	assert_share_at_least p.folded ';serve;main chunk;all;call_back;host_calls_back;function [^;]*;method;spin' 100 \
		';call_back;.*;spin'
}

@test "where Lua is linked in, its functions stand in for its loop, with symbols or without" {
	record_from_gate "$WORKLOADS/host-linked" shapes.lua 0.015
	assert_shapes
	assert_samples p.folded ';lua_pcallk;.*;main chunk;all;call_back;.*;host_calls_back;lua_callk;.*;method;spin'
	refute_samples p.folded 'luaV_execute.*;spin|;spin;.*luaV_execute'
	record_from_gate "$WORKLOADS/host-stripped" shapes.lua 0.015
	assert_shapes
}

@test "a container has its functions" {
	mkdir hidden
	record_from_gate unshare --mount --pid --fork sh -c \
		'mount -t tmpfs none hidden && cp /usr/bin/lua5.4 hidden && exec hidden/lua5.4 shapes.lua 0.015'
	assert_shapes
}

@test "deep recursion is whole or marked" {
	"$FLAMETAP" record -o p.folded -- lua5.4 shapes.lua 0.05 deep >/dev/null
	assert_equal "$(grep -m 1 'main chunk;.*spin' p.folded | grep -o descend | wc -l)" 501
	assert_samples p.folded '\[truncated\];(descend;)+spin' 20
}

@test "a sleeping coroutine has its functions in wall mode and in dump" {
	start lua5.4 shapes.lua 60 sleep >out
	eventually pgrep -P "$PID"
	"$FLAMETAP" record -p "$PID" --mode wall -d 200ms -o p.folded
	assert_samples p.folded ";$(cut -f 1 out);os\.execute;"
	assert_matches "$("$FLAMETAP" dump -p "$PID")" 'method.*shapes\.lua'
}

@test "LuaJIT, and another version, give native stacks and one note" {
	local spin='local stop = os.clock() + 0.1 while os.clock() < stop do end'
	needs luajit
	run -0 "$FLAMETAP" record -o p.folded -- luajit -e "$spin"
	assert_equal "$(grep -c 'LuaJIT, which gets native frames only' <<<"$output")" 1
	sed 's/LuaVersion: Lua 5\.4/LuaVersion: Lua 5.9/' /usr/bin/lua5.4 >lua && chmod +x lua
	run -0 "$FLAMETAP" record -o p.folded -- ./lua -e "$spin"
	assert_equal "$(grep -c 'Lua 5\.9.*native frames only' <<<"$output")" 1
	assert_samples p.folded ';lua_pcallk;' 50
	refute_samples p.folded 'main chunk'
}
