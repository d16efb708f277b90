#!/usr/bin/env bats
# The share of whole stacks in real programs, as the distribution builds them.

load helpers
load unwinding

setup() {
	common_setup
	needs_bpf
}

# assert_go_chains: what goroutines.go does is under the right callers, to the goroutine's entry.
assert_go_chains() {
	local work="^$ANY;runtime.goexit(.abi0)?;main.main.(func|gowrap)1;main.work"
	assert_whole
	assert_chain "$work;main.caller" main.leaf
	assert_share_at_least p.folded "$work;main.clock;time.Now;" 100 ';time.Now;'
	assert_samples p.folded "$work$(repeated 101 main.garbage);"
	assert_samples p.folded "^$ANY;runtime.goexit.*;runtime.systemstack(.abi0)?;"
}

@test "xz with two threads is whole" {
	head -c 3M "$(g++ -print-prog-name=cc1plus)" >input
	record -- xz -T2 -2 --block-size=1MiB input
	assert_whole
}

@test "sqlite3 is whole" {
	record -- sqlite3 :memory: "create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit 200000)
		select i, hex(randomblob(16)) as h from n; create index by_h on t(h); select count(distinct substr(h, 1, 4)) from t"
	assert_whole
}

@test "python3 is whole" {
	record -- /usr/bin/python3 -c 'import json, re, zlib
for i in range(40): zlib.compress(re.sub("1+", "x", json.dumps(sorted(map(str, range(15000))))).encode())'
	assert_whole
}

@test "openssl's assembly is whole" {
	record -- openssl speed -seconds 1 -bytes 1024 sha256
	assert_whole
	record -- openssl speed -seconds 1 -bytes 16384 -evp aes-256-gcm
	assert_whole
}

@test "busybox, which has no tables and whose outer functions never return, is whole" {
	needs busybox
	record -- busybox awk 'BEGIN { for (i = 0; i < 600000; i++) n[i % 99] = sprintf("%d", i) }'
	assert_whole
}

@test "a Rust program is whole" {
	record -- "$UNWIND/sorter" 100
	assert_whole
	assert_share_at_least p.folded ';_start;.*;sorter::main;sorter::churn|clone.*;sorter::churn|libc.*;sorter::churn' 90
}

@test "Go is whole, stripped or not, and a frameless leaf keeps its caller" {
	for program in go go-stripped; do
		record -- "$UNWIND/$program" 0.8
		assert_go_chains
		assert_whole "$GO_ROOTS"
	done
}

@test "C that Go calls is shown under its goroutine" {
	for way in auto copy; do
		record --unwind "$way" -- "$UNWIND/go-cgo" 1
		assert_go_chains
		assert_chain ';main.work;main.foreign;.*runtime.asmcgocall.*' in_c
	done
}

@test "a recent Go is whole" {
	wants "$CONDA/go/bin/go"
	env -u GOROOT CGO_ENABLED=0 "$CONDA/go/bin/go" build -ldflags='-s -w' -buildmode=pie -o recent \
		"$ROOT"/tests/workloads/unwind/{goroutines,pure}.go
	record -- ./recent 0.8
	assert_go_chains
	assert_whole "$GO_ROOTS|$C_ROOTS"
}

@test "a parallel build of this project is whole" {
	local source targets=()
	for source in "$ROOT"/userspace/profile/[a-m]*.c; do
		targets+=("$PWD/release/userspace/profile/$(basename "$source" .c).o")
	done
	record -- env -u MAKEFLAGS make -s -C "$ROOT" -j2 CC=gcc BUILD="$PWD" GENERATED= "${targets[@]}"
	assert_whole
}

@test "the largest tables work: node and libLLVM" {
	record -- node -e 'for (let i = 0; i < 20; i++) JSON.parse(JSON.stringify([...Array(20000).keys()].map(String)))'
	assert_whole
	record -- clang -O2 -D_GNU_SOURCE -iquote "$ROOT" -iquote "$ROOT/userspace" -c "$ROOT"/userspace/profile/[d-m]*.c
	assert_whole
}

@test "1,000 processes of 5 ms are whole, by exec" {
	# shellcheck disable=SC2016
	record -- bash -c 'for ((i = 0; i < 1000; i++)); do "$0" 0.004 leaf; done' "$UNWIND/frames-pie"
	assert_whole
	assert_share_at_least p.folded "$MAIN;leaf" 99.5 ';leaf'
}

@test "1,000 processes of 5 ms are whole, by fork alone" {
	# shellcheck disable=SC2016
	record -- bash -c 'for ((i = 0; i < 1000; i++)); do
		(for ((end = ${EPOCHREALTIME/[.,]} + 5000; ${EPOCHREALTIME/[.,]} < end; )); do :; done)
	done'
	assert_whole "$C_ROOTS"
}

@test "under 1% of a long-running process's samples are copied" {
	start "$UNWIND/frames-pie" 100 realigned
	"$FLAMETAP" record -p "$PID" -F 999 -d 3 --every 1s -o '%Y%m%d-%H%M%S.json'
	# In so short a recording, the wait for the first tables would count for too much.
	files=(*.json)
	jq -s 'map(.flametap) | {stacks: map(.user_stacks) | add, copied: map(.copied // 0) | add}' "${files[@]:1}" >later
	assert_between "$(jq .stacks later)" 100 1e18
	assert_between "$(jq '100 * .copied / .stacks' later)" 0 1
}
