# Ruby, PHP, Perl and Lua, and threads that wait.
# files: /usr/bin/ruby /usr/lib/ruby/3.?.0 /usr/lib/aarch64-linux-gnu/ruby/3.?.0/zlib.so /usr/lib/aarch64-linux-gnu/ruby/3.?.0/enc/encdb.so
# files: /usr/bin/php8.? /usr/lib/php/20*/opcache.so /usr/share/zoneinfo/UTC /usr/bin/lua5.4
# files: /usr/bin/perl /usr/lib/aarch64-linux-gnu/perl-base /usr/bin/python3 /usr/lib/python3.??
# files: tests/workloads/ruby tests/workloads/php tests/workloads/perl tests/workloads/lua
# files: /usr/bin/jq tests/e2e/unwinding.bash tests/e2e/oracle.bash tests/guest/arm64/helpers.sh
# kernel: 6.12
# shellcheck shell=bash
# shellcheck source=tests/guest/arm64/helpers.sh
source "$ROOT/tests/guest/arm64/helpers.sh"
# shellcheck source=tests/e2e/oracle.bash
source "$ROOT/tests/e2e/oracle.bash"

# assert_rounds ROUND SIXTY THIRTY TEN BURN
assert_rounds() {
	assert_whole_share 99
	assert_share p.folded "$1;$2;$5(;|\$)" 60 ";$5(;|\$)"
	assert_share p.folded "$1;$3;$5(;|\$)" 30 ";$5(;|\$)"
	assert_share_at_least p.folded "$1;($2|$3|$4);$5(;|\$)" 99 ";$5(;|\$)"
	refute_samples p.folded 'anonymous code|generated code|/dev/zero'
}

check_ruby() {
	record -- ruby --disable-gems "$@" "$ROOT/tests/workloads/ruby/shapes.rb" split 2 >out
	assert_rounds '^[^;]*;_start;.*;<main>;Object#split;Shop::Cart#round' 'Shop::Cart\.sixty' \
		'Shop::Cart#thirty;Array#each_index;block in Shop::Cart#thirty;String#each_char;block \(2 levels\) in Shop::Cart#thirty' \
		'Shop::Taxed#ten' 'Object#burn'
}

test_Ruby_has_its_methods_and_blocks() {
	check_ruby
	if ruby --yjit -v 2>/dev/null | grep -q +YJIT; then
		check_ruby --yjit --yjit-call-threshold=1
	fi
}

check_php() {
	local closure='\{closure:[^;]*\}'
	record -- /usr/bin/php8.? -n "$@" "$ROOT/tests/workloads/php/shapes.php" split 2 >out
	assert_rounds '^[^;]*;_start;.*/shapes\.php;Shop.split;Shop.Cart::round' Shop.Cart::sixty \
		"Shop.Cart::thirty;array_map;$closure" "Shop.Cart::ten;Shop.outer;Shop.middle;Shop.inner;$closure" Shop.burn
}

test_PHP_has_its_functions_with_and_without_its_JIT() {
	local flags=(-d opcache.enable_cli=1 -d opcache.file_update_protection=0 -d opcache.jit=tracing -d opcache.jit_buffer_size=16M)
	check_php
	env /usr/bin/php8.? -n -m | grep -q OPcache || flags+=(-d zend_extension=opcache)
	check_php "${flags[@]}"
	"$FLAMETAP" record -F 199 --show-interpreter -o p.folded -- /usr/bin/php8.? -n "${flags[@]}" \
		"$ROOT/tests/workloads/php/shapes.php" split 2 >out 2>log
	assert_share_at_least p.folded ';array_map;.*;execute_ex;\{closure.*;\[generated code\]' 80 ';array_map;.*;Shop.spin'
}

# The script waits until flametap has found its interpreter, which takes half a second under emulation.
record_at_gate() {
	mkfifo gate
	{ sleep 3 && echo; } >gate &
	GATE=gate record --lines -- "$@"
}

test_Perl_has_the_names_and_lines_that_caller_gives() {
	record_at_gate perl "$ROOT/tests/workloads/perl/shapes.pl" 0.3 >printed
	assert_whole_share 99
	assert_chains p.json '[perl]' Shapes::spin printed
}

test_Lua_has_the_names_and_lines_of_its_traceback() {
	cp "$ROOT/tests/workloads/lua/shapes.lua" .
	record_at_gate lua5.4 shapes.lua 0.2 >printed
	assert_whole_share 99
	assert_chains p.json '[lua]' spin printed
}

test_Python_threads_have_their_own_frames_and_wait_for_the_GIL() {
	cat >work.py <<-EOF
		import threading, time
		def spin():
		    end = time.thread_time() + 1
		    while time.thread_time() < end: sum(range(999))
		def first(): spin()
		def second(): spin()
		threads = [threading.Thread(target=job) for job in (first, second)]
		[thread.start() for thread in threads]
		[thread.join() for thread in threads]
	EOF
	record --mode wall -- python3 work.py
	assert_samples p.folded ';Thread.run;first;spin;.*GIL'
	assert_samples p.folded ';Thread.run;second;spin;.*GIL'
	assert_samples p.folded ';<module>;.*Thread.join;.*\[waiting: blocked\]$'
}
