# What the tests of unwinding expect, here and in the guest kernels.
# shellcheck shell=bash disable=SC2034

UNWIND=$WORKLOADS/unwind
# Without glibc's debug symbols, its inner functions have addresses for names.
ANY='[^;]+'
MAIN="^$ANY;_start;__libc_start_main[^;]*;$ANY;main"
C_ROOTS='_start|_dl_start_user|\[ld-linux[^;]*'
GO_ROOTS='runtime\.(goexit|mstart|mcall|morestack|rt0_go|clone)(\.abi0)?|gogo|_rt0_(amd|arm)64(_linux)?'

# record ARGUMENT...: one frame for each real frame, in p.folded.
record() {
	"$FLAMETAP" record -F 999 --no-inline -o p.folded -o p.json "$@" 2>log || fail "$(cat log)"
}

# assert_chain REGEX [FUNCTION]: each sample in the function, by default leaf, has exactly these callers.
assert_chain() {
	assert_share_at_least p.folded "$1;${2:-leaf}(;|\$)" 100 ";${2:-leaf}(;|\$)"
}

# assert_whole [ROOTS]: 99.5% of user stacks are whole. Every stack that is not marked starts at one of the roots.
assert_whole() {
	local stacks marked
	stacks=$(jq .flametap.user_stacks p.json)
	marked=$(samples p.folded ';\[(incomplete|truncated)\]')
	assert_between "$stacks" 50 1e18 || return
	assert_between "$marked" 0 $((stacks / 200)) || fail "of $stacks: $(cat log; grep -F '[incomplete]' p.folded)" || return
	[[ -z ${1:-} ]] || assert_samples p.folded "^$ANY;($1)(;|\$)" $((stacks - marked))
}

# repeated COUNT FRAME: not every awk can count in a pattern.
repeated() {
	seq "$1" | sed "s/.*/;$2/" | tr -d '\n'
}
