# Waiting, reading folded stacks and asserting. It needs only bash and busybox, so that guest tests share it.
# shellcheck shell=bash

fail() {
	printf '%s\n' "$*" >&2
	return 1
}

# eventually COMMAND...: retries until it succeeds, for up to a minute.
eventually() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
		sleep 0.02
	done
}

# has_name PID NAME: true once a background process has called exec.
has_name() {
	[[ $(cat "/proc/$1/comm") == "$2" ]]
}

assert_equal() {
	[[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"
}

# An empty text, as from a command that failed, proves nothing.
refute_contains() {
	[[ -n $1 ]] || fail "expected a text without '$2', but there is none" || return
	[[ $1 != *"$2"* ]] || fail "did not expect '$2' in: $1"
}

# assert_matches TEXT REGEX
assert_matches() {
	[[ $1 =~ $2 ]] || fail "expected /$2/ in: $1"
}

# assert_between VALUE LOW HIGH: for whole or decimal numbers.
assert_between() {
	awk -v value="$1" -v low="$2" -v high="$3" \
		'BEGIN { exit !(value ~ /^-?[0-9.]/ && value + 0 >= low + 0 && value + 0 <= high + 0) }' ||
		fail "expected $2 to $3, got '$1'"
}

# assert_near VALUE EXPECTED PERCENT
assert_near() {
	assert_between "$1" "$(awk "BEGIN { printf \"%f\", $2 * (1 - $3 / 100) }")" \
		"$(awk "BEGIN { printf \"%f\", $2 * (1 + $3 / 100) }")"
}

# samples FOLDED [REGEX]: the sum of the counts of the stacks that match. The extended regular expression sees the
# stack without its count, so ';ten$' is self time and ';ten(;|$)' total time.
samples() {
	PATTERN=${2:-} awk '{ count = $NF; sub(/ [^ ]*$/, "") }
		ENVIRON["PATTERN"] == "" || $0 ~ ENVIRON["PATTERN"] { sum += count }
		END { printf "%.0f\n", sum }' "$1"
}

show_heaviest() {
	awk '{ print $NF, $0 }' "$1" | sort -rn | cut -d' ' -f2- | cut -c1-400 | awk 'NR <= 12' >&2
}

# assert_samples FOLDED REGEX [LOW [HIGH]]: by default, at least one.
assert_samples() {
	assert_between "$(samples "$1" "$2")" "${3:-1}" "${4:-1e18}" && return
	show_heaviest "$1"
	fail "wrong number of samples that match /$2/ in $1"
}

refute_samples() {
	assert_samples "$1" '' || return
	assert_samples "$1" "$2" 0 0
}

# assert_share FOLDED REGEX PERCENT [AMONG_REGEX]: within four standard errors for this many samples, plus one point
# for start-up and for the workload's own clock. Fewer than 50 samples prove nothing, and fail.
assert_share() {
	local part whole
	part=$(samples "$1" "$2")
	whole=$(samples "$1" "${4:-}")
	assert_samples "$1" "${4:-}" 50 || return
	# Squared, since busybox's awk has no square root.
	awk -v p="$3" -v part="$part" -v n="$whole" 'BEGIN {
		off = 100 * part / n - p
		off = (off < 0 ? -off : off) - 1
		exit !(off <= 0 || off * off <= 16 * p * (100 - p) / n) }' && return
	show_heaviest "$1"
	fail "/$2/ has $part of $whole samples in $1, too far from $3%"
}

# assert_share_at_least FOLDED REGEX PERCENT [AMONG_REGEX]
assert_share_at_least() {
	assert_samples "$1" "${4:-}" 20 || return
	assert_samples "$1" "$2" "$(awk "BEGIN { print $(samples "$1" "${4:-}") * $3 / 100 }")"
}

# assert_split FOLDED: the profile of workloads/split is in it.
assert_split() {
	assert_share "$1" '^split;.*main;run;sixty(;|$)' 60 '^split;' &&
		assert_share "$1" '^split;.*main;run;thirty(;|$)' 30 '^split;' &&
		assert_share "$1" '^split;.*main;run;ten(;|$)' 10 '^split;'
}
