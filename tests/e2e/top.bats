#!/usr/bin/env bats
# `flametap top`, in tmux, on a workload that spends 60, 30 and 10% of its time in three functions.

load helpers

setup() {
	needs_bpf
	needs tmux
	common_setup
}

terminal() {
	tmux -u -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

# Starts top from a shell that notes the terminal's modes before and after, and its exit status.
start_top() {
	start tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null -D </dev/null
	eventually test -S tmux
	# shellcheck disable=SC2016
	terminal new-session -d -c "$PWD" -x 110 -y 30 sh -c \
		'stty -g >before; trap : INT QUIT; "$@"; status=$?; stty -g >after; echo "status $status"; read -r _' \
		sh "$FLAMETAP" top --interval 100ms "$@"
}

watch_split() {
	start "$WORKLOADS/split" 120
	TARGET=$PID
	eventually has_name "$TARGET" split
	start_top -p "$TARGET" -F 999 "$@"
	sees ' sixty '
}

screen() {
	terminal capture-pane -p
}

shows() {
	screen | grep -qE -- "$1"
}

sees() {
	eventually shows "$1" || fail "$(screen)"
}

press() {
	terminal send-keys "$@"
}

samples_shown() {
	screen | sed -nE '2s/.* ([0-9,]+) samples?.*/\1/p' | tr -d ,
}

has_samples() {
	(($(samples_shown) + 0 >= $1))
}

assert_restored() {
	sees "^status $1\$"
	assert_equal "$(cat after)" "$(cat before)"
	assert_equal "$(terminal display -p '#{alternate_on} #{cursor_flag}')" '0 1'
}

@test "top ranks a process's functions, and its keys sort, filter, open and switch" {
	watch_split
	eventually has_samples 400
	press t
	sees '^Functions by total'
	assert_between "$(screen | awk '/ sixty / { sub(/^[^%]*%/, ""); sub(/%.*/, ""); print $NF }')" 48 72
	press / t h i r x BSpace Enter
	sees 'matching "thir"$'
	refute_contains "$(screen)" sixty
	press Enter
	sees '^Callers and callees of thirty'
	sees 'called by +run '
	press Down Enter
	sees '^Callers and callees of run'
	sees 'calls +sixty '
	press Left
	sees '^Callers and callees of thirty'
	press m
	sees '^Modules by total'
	sees ' libc.so.6 '
	press p
	sees "split +PID $TARGET"
	press Enter
	sees "^Functions by total, in split, PID $TARGET"
	press q
	assert_restored 0
}

@test "top pauses, saves what is shown, resets and survives a resize" {
	local shown
	watch_split -o saved.folded
	eventually has_samples 400
	press Space
	sees '^\[paused\]'
	shown=$(samples_shown)
	sleep 0.3
	press w
	sees 'wrote saved.folded'
	assert_equal "$(samples saved.folded)" "$shown"
	assert_split saved.folded
	press / t h i r t y Enter w
	sees 'wrote saved_2.folded'
	assert_equal "$(samples saved_2.folded)" "$(samples saved.folded ';thirty')"

	terminal resize-window -x 12 -y 3
	sees '^\[paused\] fl…$'
	terminal resize-window -x 90 -y 40
	press Escape
	sees '^Functions by self$'
	assert_contains "$(screen | sed -n 40p)" 'q quit'
	kill -STOP "$TARGET"
	eventually grep -q '^State:.T' "/proc/$TARGET/status"
	press r
	sees 'No samples yet'
	press C-c
	assert_restored 0
}

@test "top restores the terminal when a signal ends it" {
	watch_split
	kill -USR1 "$(children_of "$(terminal display -p '#{pane_pid}')")"
	assert_restored 138
}

@test "top keeps a finished command's table, and exits with its status" {
	# shellcheck disable=SC2016
	start_top -- sh -c 'echo "$0" >&2; "$1" 0.2; exit 3' noise "$WORKLOADS/split"
	sees '^\[ended\]'
	sees ' sixty '
	press q
	assert_restored 3
	refute_contains "$(screen)" noise
}

@test "top says why it cannot start, on a terminal that is left as it was" {
	assert_refused 'needs a terminal' "$FLAMETAP" top -p $$
	start_top -p 2147483647
	assert_restored 2
	assert_contains "$(screen)" 2147483647
}
