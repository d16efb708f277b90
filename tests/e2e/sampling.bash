# Knowing when flametap samples, and reading its accounts. Guest tests share it.
# shellcheck shell=bash

# is_sampling PID: its draining thread has started, and its main thread has settled down to wait. Before that thread
# starts, the main one waits too, for the tables of the files that it is about to probe. Linux 5.10 has no wchan.
is_sampling() {
	grep -qsx flametap-drain "/proc/$1"/task/*/comm && grep -qs poll "/proc/$1"/{wchan,stack}
}

# info JSON FILTER: applies the jq filter to flametap's own key in a speedscope file.
info() {
	jq -r ".flametap | $2" "$1"
}

# seconds_in JSON [REGEX]: sums the weights of the profiles whose names match, as a script for py-spy's files would.
seconds_in() {
	jq --arg name "${2:-}" '[.profiles[] | select(.name | test($name)) | .weights[]] | add // 0' "$1"
}

# assert_accounted JSON FOLDED: every sample that was taken is in the profile, as itself or under a cause of loss.
assert_accounted() {
	assert_between "$(info "$1" .taken)" 1 1e18 &&
		assert_equal "$(samples "$2")" "$(info "$1" .taken)" &&
		assert_equal "$(samples "$2" '\[lost: ')" "$(info "$1" '[.lost[].count] | add // 0')"
}

# assert_cpu_time MEASURED SECONDS HZ: a thread that shares its CPU catches each tick by chance, so the tolerance is four
# standard errors of that many samples.
assert_cpu_time() {
	assert_near "$1" "$2" "$(awk "BEGIN { print 400 / sqrt($2 * $3) }")"
}
