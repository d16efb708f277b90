# The share of whole stacks in Debian's programs and in Go, from enough samples to tell 99.9%.
# files: /usr/bin/jq /usr/bin/xz /usr/bin/sqlite3 /usr/bin/python3 /usr/lib/python3.??
# files: build/workloads/unwind/go build/workloads/unwind/go-cgo build/workloads/unwind/go-growth
# files: tests/e2e/unwinding.bash tests/guest/arm64/helpers.sh
# kernel: 6.12
# shellcheck shell=bash
# shellcheck source=tests/guest/arm64/helpers.sh
source "$ROOT/tests/guest/arm64/helpers.sh"

HZ=499

test_xz_is_whole() {
	head -c 3000000 /usr/bin/python3 >input
	record -- /usr/bin/xz -T2 -2 --block-size=1MiB input
	assert_whole_share 99.9
}

test_sqlite3_is_whole() {
	record -- sqlite3 :memory: "create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit 100000)
		select i, hex(randomblob(16)) as h from n; create index by_h on t(h); select count(distinct substr(h, 1, 4)) from t"
	assert_whole_share 99.9
}

test_python3_is_whole() {
	record -- python3 -c 'import json, re, zlib
for i in range(30): zlib.compress(re.sub("1+", "x", json.dumps(sorted(map(str, range(15000))))).encode())'
	assert_whole_share 99.9
}

test_busybox_is_whole() {
	record -- busybox awk 'BEGIN { for (i = 0; i < 100000; i++) n[i % 99] = sprintf("%d", i) }'
	assert_whole_share 99.9
}

test_Go_is_whole() {
	record -- "$UNWIND/go" 8
	assert_whole_share 99.9
	assert_whole "$GO_ROOTS"
	assert_go_chains
}

test_C_that_Go_calls_is_shown_under_its_goroutine() {
	record -- "$UNWIND/go-cgo" 4
	assert_whole_share 99
	assert_go_chains
	assert_share_at_least p.folded ';main.work;main.foreign;.*runtime.asmcgocall.*;in_c' 95 ';in_c'
}

test_the_growth_of_a_Go_stack_is_under_the_function_that_outgrew_it() {
	record -- "$UNWIND/go-growth" 3
	assert_whole_share 99
	assert_share_at_least p.folded ';runtime.goexit.*;main.(grow|task|main.func1);runtime.morestack(.abi0)?;runtime.newstack' 90 ';runtime.copystack'
}
