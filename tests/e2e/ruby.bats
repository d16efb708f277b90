#!/usr/bin/env bats
# Ruby's methods, from the system's stripped interpreter and from conda-forge's versions.
# shellcheck disable=SC2016

load helpers

SHAPES=$ROOT/tests/workloads/ruby/shapes.rb
BURN='Object#burn(;|$)'
WORKER='worker with a long name: café'
export RUBYOPT=--disable-gems LC_ALL=C.UTF-8

setup() {
	common_setup
	needs_bpf
	needs ruby
	RUBY=ruby
}

# each_ruby COMMAND...: with the interpreter in $RUBY.
each_ruby() {
	"$@"
	each_version ruby with_this_ruby "$@"
}

with_this_ruby() {
	RUBY=$RUNTIME_HOME/bin/ruby "$@"
}

record() {
	"$FLAMETAP" record -o p.folded -o p.json -- "$RUBY" "$@" >out
}

start_ruby() {
	: >out
	start "$@" >out
	eventually grep -q ready out
}

# assert_ruby_split [CALLERS]
assert_ruby_split() {
	local round="^[^;]*;_start;.*;<main>;${1:-}Object#split;Shop::Cart#round;" sixty='Shop::Cart\.sixty;' ten='Shop::Taxed#ten;'
	local thirty='Shop::Cart#thirty;Array#each_index;block in Shop::Cart#thirty;String#each_char;block \(2 levels\) in Shop::Cart#thirty;'
	assert_share p.folded "$round$sixty$BURN" 60 ";$BURN"
	assert_share p.folded "$round$thirty$BURN" 30 ";$BURN"
	assert_share p.folded "$round$ten$BURN" 10 ";$BURN"
	assert_share_at_least p.folded "$round($sixty|$thirty|$ten)$BURN" 99 ";$BURN"
}

check_split() {
	record "$SHAPES" split 0.4
	assert_ruby_split
}

@test "methods, blocks and C functions have their classes, in one stack with the program's entry" {
	each_ruby check_split
}

check_loops() {
	local library
	library=$(ldd "$(command -v "$RUBY")" | awk '/libruby/ { print $3 }')
	strip -o libruby "$library"
	"$FLAMETAP" record --show-interpreter -o p.folded -- env LD_PRELOAD=./libruby LD_LIBRARY_PATH="${library%/*}" \
		RUBYLIB="$("$RUBY" -e 'print $:.join(":")')" "$RUBY" "$SHAPES" split 0.4 >out
	local loop='(rb_vm_exec|\[libruby[^;]*)'
	assert_share_at_least p.folded ";ruby_run_node;[^;]*;$loop;<main>;.*;Array#each_index;.*;rb_yield;([^;]*;)?$loop;block in Shop" 99 \
		';Array#each_index;.*;Object#spin'
}

@test "in a stripped library too, each run of frames is under the call of the loop that runs it" {
	each_ruby check_loops
}

check_jit() {
	"$RUBY" "$1" -v 2>/dev/null | grep -q '+.JIT' || return 0
	"$FLAMETAP" record --show-interpreter -o p.folded -- "$RUBY" "$@" "$SHAPES" split 0.3 >out
	assert_share_at_least p.folded '^ruby;_start;.*;rb_vm_exec;block \(2 levels\).*;Object#spin;.*\[generated code\]' 50 \
		'block \(2 levels\).*;Object#spin'
	record "$@" "$SHAPES" split 0.4
	assert_ruby_split
	refute_samples p.folded 'anonymous code|generated code'
}

@test "under a JIT they have the outer native frames too" {
	each_version ruby with_this_ruby check_jit --yjit --yjit-call-threshold=1
	each_version ruby with_this_ruby check_jit --zjit
}

# Before 3.4 a backtrace has no classes. It gives a C function, or one of Ruby's own, the place of its caller.
check_parked() {
	start_ruby "$RUBY" "$SHAPES" park 0
	eventually grep -q '^State:.S' "/proc/$PID/status"
	"$FLAMETAP" dump -p "$PID" --user-only >stacks
	stop "$PID"
	sed -nE '/Object#rest/,/<main>/ { s/^ +//; s/ at <internal:.*| in \[ruby\]$//; s/ at / /; p }' stacks >ours
	grep -q 'Object#rest' expected || sed -i -E 's/^(.* in )?[A-Z][A-Za-z:]*[#.]/\1/' ours
	assert_equal "$(<ours)" "$(sed -E 's/^(([A-Za-z]*#)?(instance_eval|eval|each_pair)) .*/\1/' expected)"
	assert_contains "$(<ours)" 'padded padded.rb:402'
}

@test "a sleeping thread has the frames and lines that caller_locations gives" {
	each_ruby check_parked
}

check_apart() {
	record "$SHAPES" apart 0.4
	assert_share p.folded "^ruby;(co_start|fiber_entry|\[libruby[^;]*);block in Object#apart;Object#in_fiber;$BURN" 50 ";$BURN"
	assert_share p.folded ";start_thread;block in Object#apart;Object#in_thread;$BURN" 50 ";$BURN"
	assert_contains "$(jq -r '.profiles[].name' p.json)" "\"$WORKER\""
}

@test "a fiber and a thread each have a stack of their own, and the thread its whole name" {
	each_ruby check_apart
}

@test "an extension's native frames are under its method" {
	record "$SHAPES" squeeze 0.3
	assert_share_at_least p.folded ';<main>;Object#squeeze;Zlib::Deflate\.deflate;.*;deflate(;|$)' 99 ';deflate(;|$)'
}

check_collection() {
	start_ruby "$RUBY" "$SHAPES" collect 600
	"$FLAMETAP" record --mode wall -F 999 -d 0.3 -p "$PID" -o p.folded
	"$FLAMETAP" record -F 999 -d 0.2 -p "$PID" -o p.json
	stop "$PID"
	# Ruby reads the clock around a collection, and a busy machine may hold it there for any time.
	assert_share_at_least p.folded ';Object#tidy;GC\.start;(\[garbage collection\]|clock_gettime;.*runnable)' 95 ';Object#collect;Object#(tidy|cpu)'
	assert_samples p.folded ';start_thread;block in Object#collect;Object#nap;Kernel#sleep'
	refute_samples p.folded ';Object#nap;.*\[(garbage|waiting for)'
	assert_matches "$("$FLAMETAP" report p.json)" '(100|[89][0-9])\.[0-9]%[^%]*Garbage collection'
}

@test "a collection is under the method that set it off, and in no other thread" {
	each_ruby check_collection
}

check_lock() {
	start_ruby "$RUBY" "$SHAPES" contend 600
	"$FLAMETAP" record --mode wall -F 999 -d 0.8 -p "$PID" -o p.folded
	stop "$PID"
	assert_share_at_least p.folded ';Object#burn;(.*;)?\[waiting for the GVL\];.*blocked\]$' 95 ';Object#burn.*blocked\]$'
	assert_between "$(samples p.folded 'GVL.*blocked\]$')" "$(($(samples p.folded ';Object#burn') / 2))" \
		"$(($(samples p.folded ';Object#burn') * 3 / 4))"
	refute_samples p.folded '(Kernel#sleep|Thread#join);\[waiting for'
}

@test "of three busy threads two wait for the lock, and one that sleeps does not" {
	each_ruby check_lock
}

check_churn() {
	record "$SHAPES" churn 0.6
	assert_share_at_least p.folded ';outer[0-9]+;inner[0-9]+;Object#burn' 95 ';Object#burn'
	assert_equal "$(grep -P ';outer([0-9]+);inner(?!\1\b)' p.folded)" ''
}

@test "methods that are freed, and moved by compaction, keep their own names" {
	each_version ruby with_this_ruby check_churn
}

@test "forked workers are named in a container, as another user" {
	cp "$SHAPES" .
	chmod o+x "$BATS_RUN_TMPDIR"
	chmod -R o+rX .
	start_ruby "${ISOLATED[@]}" "${AS_NOBODY[@]}" ruby shapes.rb forked 600
	"$FLAMETAP" record -F 999 -d 0.8 -p "$(children_of "$(children_of "$PID")" | paste -sd,)" -o p.folded
	assert_ruby_split 'Object#forked;.*;(Kernel#|Process\._)fork;block \(2 levels\) in Object#forked;'
}

@test "a stack that is too deep keeps its innermost frames" {
	record "$SHAPES" deep 0.2
	assert_share_at_least p.folded '^ruby;\[truncated\];(Object#descend;)+Object#burn' 99 ";$BURN"
}

@test "an unknown version gets native frames and one note" {
	local library version
	library=$(ldd "$(command -v ruby)" | awk '/libruby/ { print $3 }')
	version=$(ruby -e 'print RUBY_VERSION')
	sed "s/${version//./\\.}\x00/9${version:1}\x00/g" "$library" >"${library##*/}"
	LD_LIBRARY_PATH=$PWD run -0 "$FLAMETAP" record -o p.folded -- ruby -e 'i = 0; i += 1 while i < 20_000_000'
	assert_equal "$(grep -c "is Ruby 9${version:1}, which gets native frames only" <<<"$output")" 1
	assert_samples p.folded ';ruby_run_node;'
	refute_samples p.folded '<main>'
}
