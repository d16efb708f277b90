#!/usr/bin/env bats
# PHP's functions, from the system's stripped interpreter and from conda-forge's versions.
# shellcheck disable=SC2016

load helpers

SHAPES=$ROOT/tests/workloads/php/shapes.php
MAIN='^[^;]*;_start;.*/shapes\.php;'
CLOSURE='\{closure:[^;]*\}'
BURN='Shop.burn(;|$)'

setup() {
	common_setup
	needs_bpf
	needs php
	PHP=php
}

# each_php COMMAND...: with the interpreter in $PHP.
each_php() {
	"$@"
	each_version php with_this_php "$@"
}

with_this_php() {
	PHP=$RUNTIME_HOME/bin/php "$@"
}

record() {
	"$FLAMETAP" record -o p.folded -o p.json -- "$PHP" -n "$@" >out
}

start_php() {
	: >out
	start "$@" >out
	eventually grep -q ready out
}

assert_php_split() {
	local round="${MAIN}Shop.split;Shop.Cart::round;" sixty='Shop.Cart::sixty;'
	local thirty="Shop.Cart::thirty;array_map;$CLOSURE;" ten="Shop.Cart::ten;Shop.outer;Shop.middle;Shop.inner;$CLOSURE;"
	assert_share p.folded "$round$sixty$BURN" 60 ";$BURN"
	assert_share p.folded "$round$thirty$BURN" 30 ";$BURN"
	assert_share p.folded "$round$ten$BURN" 10 ";$BURN"
	assert_share_at_least p.folded "$round($sixty|$thirty|$ten)$BURN" 99 ";$BURN"
}

check_split() {
	record "$SHAPES" split 0.4
	assert_php_split
}

@test "functions, methods, closures and generators are in one stack with the program's entry" {
	each_php check_split
}

# From 8.5 on, opcache is built in.
check_jit() {
	local flags=(-d opcache.enable_cli=1 -d opcache.file_update_protection=0 -d "opcache.jit=$1" -d opcache.jit_buffer_size=16M)
	"$PHP" -n -m | grep -q OPcache || flags+=(-d zend_extension=opcache)
	record "${flags[@]}" "$SHAPES" split 0.4
	assert_php_split
	refute_samples p.folded 'generated code|/dev/zero'
	"$FLAMETAP" record --show-interpreter -o p.folded -- "$PHP" -n "${flags[@]}" "$SHAPES" split 0.2 >out
	assert_share_at_least p.folded ";array_map;.*;zend_call_function;execute_ex;$CLOSURE;.*;\[generated code\]" 80 ';array_map;.*;Shop.spin'
}

@test "so they are under opcache's JIT, of either kind" {
	each_php check_jit tracing
	check_jit function
}

check_parked() {
	start_php "$PHP" -n "$SHAPES" park 0
	eventually grep -q '^State:.S' "/proc/$PID/status"
	"$FLAMETAP" dump -p "$PID" --user-only >stacks
	stop "$PID"
	assert_equal "$(sed -nE '/Shop.rest/,/shapes.php at/ { s/^ +//; s/ in \[php\]$//; s/ at / /; s/^\{closure:[^ ]*/{closure}/; p }' stacks)" \
		"$(<expected)"
	assert_contains "$(<expected)" 'Shop\middle'
}

@test "a sleeping process has the frames and lines that debug_backtrace gives" {
	each_php check_parked
}

@test "a library's native frames are under the function that called it" {
	record "$SHAPES" digest 0.3
	assert_share_at_least p.folded "${MAIN}Shop.digest;gzdeflate;deflate(;|$)" 99 ';deflate(;|$)'
}

@test "in PCRE's generated code, the PHP frames are still there" {
	record -r 'function scan($text) { preg_match("/(a|b)+c\d/", $text); } for ($i = 0; $i < 200; $i++) scan(str_repeat("ab", 500) . "c");'
	assert_share_at_least p.folded ';scan;preg_match;\[anonymous code\]' 99 'anonymous code'
}

check_fiber() {
	[[ ${VERSION:-} != 8.0 ]] || return 0
	record "$SHAPES" fiber 0.2
	assert_share_at_least p.folded "/shapes\.php;Shop.fiber;Fiber::start;Shop.in_fiber;$BURN" 99 ";$BURN"
	# Until its tables are loaded, a stack is copied, and nothing tells where a fiber's ends.
	assert_equal "$(info p.json '[.incomplete[].cause] - ["too many stacks to copy"] | length')" 0
}

@test "a fiber is under the frames that resumed it" {
	each_php check_fiber
}

check_collection() {
	record "$SHAPES" collect 0.4
	assert_share p.folded ";Shop.tidy;gc_collect_cycles;\[garbage collection\];Shop.Cycle::__destruct;$BURN" 50 ";$BURN"
	assert_share p.folded ";Shop.collect;$BURN" 50 ";$BURN"
	refute_samples p.folded ';Shop.burn;.*garbage'
	assert_matches "$("$FLAMETAP" report p.json)" '[3-6][0-9]\.[0-9]%[^%]*Garbage collection'
}

@test "a collection is between the function that set it off and the destructors that it calls" {
	each_php check_collection
}

check_fpm() {
	cat >fpm.conf <<-END
		[global]
		error_log = /dev/stderr
		[pool]
		user = nobody
		listen = $PWD/socket
		pm = static
		pm.max_children = 2
		pm.max_requests = 5
	END
	rm -f socket
	start "${ISOLATED[@]}" "$FPM" -n -F -y fpm.conf "$@" 2>fpm.log
	eventually test -S socket
	start_recording -p "$(children_of "$PID")" --children -F 999 -o p.folded -o p.json
	php -n "${SHAPES%/*}/client.php" socket "$PWD/shapes.php" 100
	finish_recording INT
	stop "$PID"
	assert_share_at_least p.folded "${MAIN}Shop.request;outer[0-9]+;inner[0-9]+;$BURN" 99 ';execute_ex|;Shop.burn'
	assert_samples p.folded ";$BURN" 300
	assert_equal "$(grep -P ';outer([0-9]+);inner(?!\1\b)' p.folded)" ''
	assert_between "$(jq '.profiles | length' p.json)" 15 100
}

@test "php-fpm's workers are named in a container as they are recycled, and each request's functions are its own" {
	FPM=$(echo "$CACHE"/php-fpm/usr/sbin/php-fpm*)
	wants "$FPM"
	cp "$SHAPES" .
	chmod o+x "$BATS_RUN_TMPDIR"
	chmod -R o+rX .
	check_fpm
	check_fpm -d zend_extension=opcache -d opcache.file_update_protection=0 -d opcache.jit=tracing -d opcache.jit_buffer_size=16M
}

@test "a wall profile has a process that sleeps throughout" {
	start_php php -n "$SHAPES" park 0
	"$FLAMETAP" record --mode wall -d 0.2 -p "$PID" -o p.folded
	assert_samples p.folded "${MAIN}Shop.park;.*;Shop.rest;sleep;.*\[waiting: blocked\]$"
}

@test "a stack that is too deep keeps its innermost frames" {
	record "$SHAPES" deep 0.2
	assert_share_at_least p.folded '^php;\[truncated\];(Shop.descend;)+Shop.burn' 99 ";$BURN"
}

@test "an unknown version gets native frames and one note" {
	cp "$(command -v php)" .
	sed -i 's,X-Powered-By: PHP/8,X-Powered-By: PHP/9,g' php
	run -0 "$FLAMETAP" record -o p.folded -- ./php -n "$SHAPES" split 0.2
	assert_equal "$(grep -c 'is PHP 9\.[0-9.]*, which gets native frames only' <<<"$output")" 1
	assert_samples p.folded ';execute_ex'
	refute_samples p.folded 'Shop'
}
