# V8's frames in each tier.
# files: /usr/bin/node /usr/share/nodejs tests/workloads/node
# files: /usr/bin/jq tests/e2e/unwinding.bash tests/guest/arm64/helpers.sh
# kernel: 6.12
# shellcheck shell=bash
# shellcheck source=tests/guest/arm64/helpers.sh
source "$ROOT/tests/guest/arm64/helpers.sh"

SCRIPTS=$ROOT/tests/workloads/node

check_tier() {
	local round='^[^;]*;_start;.*;uv_run;.*;listOnTimeout.*;repeat;round'
	"$FLAMETAP" record -F 199 -o p.folded -o p.json -- node "${@:2}" "$SCRIPTS/shapes.js" split 3 >out 2>log
	assert_whole_share 99
	assert_share p.folded "$round;sixty;mill(;|$)" 60 ';mill(;|$)'
	assert_share p.folded "$round;parts\.thirty;mill(;|$)" 30 ';mill(;|$)'
	assert_share_at_least p.folded "$round;(sixty|parts\.thirty|run);mill(;|$)" 99 ';mill(;|$)'
	assert_contains "$(jq -r '.shared.frames[] | select(.name == "mill") | .kind' p.json)" "$1"
}

test_interpreted_functions_are_in_one_stack_with_libuv() {
	check_tier interpreted --max-lazy --no-opt --no-sparkplug
}

test_so_are_those_of_Sparkplug() {
	check_tier jit --no-opt --always-sparkplug
}

test_and_optimised_ones() {
	check_tier jit
}

test_every_call_in_a_whole_stack_is_in_the_program() {
	"$FLAMETAP" record -F 299 -o p.folded -o p.json -- node --expose-gc "$SCRIPTS/call_graphs.js" 12 >out 2>log
	only ';g[0-9]_'
	assert_whole_share 98
	assert_equal "$(awk -F';' 'NR == FNR { edge[$0]; next } /\[incomplete\]/ { next } { sub(/ [0-9]+$/, ""); caller = ""
		for (i = 2; i <= NF; i++) {
			if ($i ~ /^g[0-9]_/ && caller !~ /^\[un/ && !((caller ";" $i) in edge)) print caller ";" $i
			if ($i ~ /^(g[0-9]_|even$|odd$|\[unreadable|\[unknown inlining)/) caller = $i
		} }' out p.folded | sort -u)" ''
}
