# The main job on arm64. CI runs this file alone, on 4 and on 16 KiB pages.
# files: /usr/bin/jq /usr/bin/xz /usr/bin/sqlite3 /usr/bin/python3 /usr/lib/python3.??/encodings /usr/lib/python3.??/os.py
# files: build/workloads/unwind/frames-signed build/workloads/unwind/go-stripped build/workloads/measures/calls
# files: tests/e2e/unwinding.bash tests/guest/arm64/helpers.sh tests/workloads/runtimes/burn.py
# shellcheck shell=bash
# shellcheck source=tests/guest/arm64/helpers.sh
source "$ROOT/tests/guest/arm64/helpers.sh"

test_known_shares_hard_frames_and_Debians_programs_are_whole_and_named() {
	local program
	cat >work.py <<-EOF
		import burn
		def leaf():
		    for _ in burn.slices(0.8): sorted(map(str, range(999)))
		leaf()
	EOF
	cat >work <<-EOF
		$WORKLOADS/split 1
		for shape in realigned in_signal clock_loop in_thread; do $UNWIND/frames-signed 0.25 \$shape; done
		$UNWIND/go-stripped 1.5
		head -c 200000 /usr/bin/python3 | /usr/bin/xz -T2 -2 --block-size=64KiB >/dev/null
		sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n limit 20000)
			select count(distinct hex(randomblob(8))) from n'
		PYTHONPATH=$ROOT/tests/workloads/runtimes python3 -S -X utf8 work.py
	EOF
	record -- bash work
	assert_accounted p.json p.folded
	assert_split p.folded
	for program in split frames-signed go-stripped xz sqlite3 python3; do
		only "^$program;"
		assert_whole_share 99
	done
	assert_samples p.folded '^python3;_start;.*<module>;leaf(;|$)' 50
	only '^frames-signed;'
	assert_chain "($MAIN;(realigned;with_alloca|in_signal;bare_fault;__kernel_rt_sigreturn;handler)|^$ANY;$ANY;$ANY;thread_main)"
	assert_samples p.folded ';handler;leaf' 20
	assert_samples p.folded "$MAIN;clock_loop;[^;]*clock_gettime[^;]*;[^;]*clock_gettime" 5
	only '^go-stripped;'
	assert_go_chains
}

test_waits_calls_and_bytes_are_recorded() {
	"$FLAMETAP" record --mode wall --allocs --count-calls fibonacci:arg1 -F 99 -o p.json -- "$WORKLOADS/measures/calls" all
	"$FLAMETAP" convert p.json --metric calls -o calls.folded
	"$FLAMETAP" convert p.json -o time.folded
	assert_samples calls.folded "$MAIN;.*fibonacci\$" 1973 1973
	assert_samples time.folded ';main;.*\[waiting: blocked\]$'
}
