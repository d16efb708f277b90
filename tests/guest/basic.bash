# The basic sampler, on a kernel that has nothing more.
# files: /usr/bin/jq build/workloads/unwind/frames-pie build/workloads/unwind/go-stripped tests/e2e/unwinding.bash
# files: /usr/bin/python3 /usr/lib/python3.*/encodings/__init__.py /usr/lib/python3.*/encodings/aliases.py
# files: /usr/lib/python3.*/encodings/utf_8.py /usr/lib/python3.*/os.py /usr/bin/perl /usr/bin/lua5.4 /usr/bin/xz
# files: /lib/terminfo/v/vt100 /usr/bin/script
# kernel: 5.10
# shellcheck shell=bash disable=SC2016
# shellcheck source=tests/e2e/unwinding.bash
source "$ROOT/tests/e2e/unwinding.bash"

test_doctor_names_the_sampler_and_what_it_lacks_is_refused_in_one_line() {
	local words status
	assert_matches "$(flametap doctor)" 'limited +sampler +the basic one.*bpf_loop.*can record here'
	for words in 'record --mode wall -d 1' 'record --allocs -d 1' dump; do
		status=0
		# shellcheck disable=SC2086
		flametap $words -p $$ 2>log || status=$?
		assert_equal "$status $(wc -l <log)" '2 1'
		grep 'need Linux 6.1' log
	done
}

test_a_command_and_its_children_have_whole_named_stacks() {
	record -F 199 -- sh -c 'for shape in realigned in_signal "recursion 900"; do "$0" 0.3 $shape; done' "$UNWIND/frames-pie"
	assert_chain "$MAIN;(realigned;with_alloca|in_signal;bare_fault;$ANY;handler|recursion(;descend)+)"
	assert_equal "$(grep -m1 'descend;leaf' p.folded | grep -o descend | wc -l)" 900
	assert_contains "$(info p.json '.notes[]')" 'Linux 6.1'
	record -F 199 -- sh -c '"$0" 0.5; /usr/bin/xz -9 <"$0" >/dev/null' "$UNWIND/go-stripped"
	assert_samples p.folded ";runtime.goexit;$ANY;main.work;main.(caller;main.leaf|clock;time.Now)"
	assert_samples p.folded '^xz;.*;lzma_code;'
	refute_samples p.folded '^xz;\[incomplete\]'
}

test_a_PID_and_a_cgroup_leave_out_the_rest_of_the_machine() {
	local target
	cp "$WORKLOADS/split" other
	mkdir /sys/fs/cgroup/mine
	./other 1000 &
	"$WORKLOADS/split" 1000 &
	echo $! >/sys/fs/cgroup/mine/cgroup.procs
	for target in "-p $!" '--cgroup /sys/fs/cgroup/mine'; do
		# shellcheck disable=SC2086
		flametap record -F 199 -d 1 -o p.folded -o p.json $target
		assert_accounted p.json p.folded
		assert_samples p.folded '^split;_start;.*;run;sixty' 20
		refute_samples p.folded '^other|\[incomplete\]'
	done
}

test_the_whole_machine_has_true_shares_and_a_full_ring_is_accounted_for() {
	local ring
	for ring in 8388608 4096; do
		FLAMETAP_TEST_LIMITS=ring=$ring flametap record -a -F 199 -o p.folded -o p.json &
		eventually is_sampling $!
		"$WORKLOADS/split" counted
		kill -TERM $!
		wait $!
		assert_accounted p.json p.folded
		((ring == 4096)) || assert_split p.folded
	done
	assert_samples p.folded '^split;\[incomplete\]'
}

test_interpreters_functions_are_named() {
	flametap record -F 199 -o p.folded -- python3 -S -X utf8 -c 'import time
def leaf(end):
    while time.process_time() < end: sum(range(9999))
leaf(time.process_time() + 1)'
	assert_samples p.folded '^python3;_start;.*<module>;leaf(;|$)' 20
	flametap record -F 199 -o p.folded -- perl -e 'sub leaf { $x++ for 1..9999 } $end = (times)[0] + 1; leaf() while (times)[0] < $end'
	assert_samples p.folded '^perl;.*;main::leaf(;|$)' 20
	flametap record -F 199 -o p.folded -- lua5.4 -e 'function leaf() for i = 1, 99999 do end end
local stop = os.clock() + 1 while os.clock() < stop do leaf() end'
	assert_samples p.folded '^lua5.4;.*;leaf(;|$)' 20
}

test_top_and_serve_work() {
	"$WORKLOADS/split" 1000 &
	local target=$!
	ip link set lo up
	flametap serve -p $target &
	eventually wget -qO- http://127.0.0.1:6060/healthz
	wget -qO p.pb.gz 'http://127.0.0.1:6060/debug/pprof/profile?seconds=2'
	flametap convert p.pb.gz -o p.folded
	assert_samples p.folded '^split;_start;.*;run;sixty' 10
	mkdir -p /dev/pts
	mount -t devpts none /dev/pts
	{ eventually grep -qs sixty screen || true; echo q; } |
		TERM=vt100 /usr/bin/script -eqfc "stty rows 30 cols 100; flametap top -p $target" screen >/dev/null
	assert_contains "$(cat -v screen)" sixty
}
