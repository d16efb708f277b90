# What the tests on arm64 share.
# shellcheck shell=bash
# shellcheck source=tests/e2e/unwinding.bash
source "$ROOT/tests/e2e/unwinding.bash"

# Emulated, loading the sampler takes some seconds. So a test records many things at
# once, at a low rate.
record() {
	"$FLAMETAP" record -F "${HZ:-199}" --no-inline -o p.folded -o p.json "$@" 2>log || fail "$(cat log)"
}

# only REGEX: keeps in p.folded the stacks of the first recording that match.
only() {
	[[ -e all.folded ]] || mv p.folded all.folded
	grep -E "$1" all.folded >p.folded || fail "no stack matches /$1/: $(cat log; show_heaviest all.folded 2>&1)"
}

# assert_whole_share PERCENT: of the stacks in p.folded. It also reports the figure.
assert_whole_share() {
	local all marked
	all=$(samples p.folded)
	marked=$(samples p.folded ';\[(incomplete|truncated)\]')
	echo "$(head -n 1 p.folded | cut -d';' -f1): $((all - marked)) of $all stacks whole" >>"$REPORT"
	assert_samples p.folded '' 50
	assert_between "$marked" 0 "$(awk "BEGIN { print $all * (100 - $1) / 100 }")" ||
		fail "$(grep incomplete log; grep -F '[incomplete]' p.folded | cut -c1-300 | head -n 12)"
}

assert_go_chains() {
	local work="^$ANY;runtime.goexit(.abi0)?;main.main.(func|gowrap)1;main.work"
	assert_chain "$work;main.caller" main.leaf
	assert_samples p.folded "$work;main.clock;time.Now;" "$(samples p.folded ';time.Now;')"
	assert_samples p.folded ';time.Now;'
	assert_samples p.folded "^$ANY;runtime.goexit.*;runtime.systemstack(.abi0)?;"
}
