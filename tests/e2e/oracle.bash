# Comparing a profile with what a script has printed of its own stacks: lines of "NAME;NAME...", a tab, and each one's
# line. Each ends in the function that spends the time.
# shellcheck shell=bash

# chains JSON MODULE LEAF: the frames of that module down to the function LEAF, in that form but for the line of LEAF.
chains() {
	jq -r --arg runtime "$2" --arg leaf "$3" '.shared.frames as $frames | .profiles[].samples[] | map($frames[.])
		| map(select(.module == $runtime or .name == "[tail calls]")) | (map(.name) | index($leaf)) as $at
		| select($at) | "\(.[:$at + 1] | map(.name) | join(";"))\t\(.[:$at] | map(.line // "-") | join(" "))"' "$1" |
		sort -u
}

# assert_chains JSON MODULE LEAF PRINTED: the profile has all of those chains, and no other.
assert_chains() {
	[[ -s $4 ]] || fail "the script printed no stack" || return
	diff <(sort -u "$4") <(chains "$1" "$2" "$3")
}

# record_from_gate COMMAND...: records a script that is running already, into p.json and "printed". It waits at its gate
# meanwhile, since a walker that nothing has called for yet takes a moment to load.
record_from_gate() {
	rm -f gate && mkfifo gate
	GATE=gate start "$@" >printed
	exec 4>gate
	start_recording -F 999 --lines -o p.json -p "$PID" --children
	echo >&4
	exec 4>&-
	wait "$PID"
	finish_recording
}
