# An assertion that cannot fail would make every other test worthless.
load helpers

@test "samples sums the stacks that match, and the pattern does not see the count" {
	printf '%s\n' 'p;main;a b 7' 'p;main;a b;c 5' 'p;[lost: x] 1' >p.folded
	assert_equal "$(samples p.folded)" 13
	assert_equal "$(samples p.folded ';a b$')" 7
	assert_equal "$(samples p.folded '\[lost: ')" 1
	run ! refute_samples p.folded ';c$'
	run ! assert_samples p.folded absent
	run ! refute_samples missing.folded absent
}

@test "a share's tolerance narrows as the samples grow" {
	printf '%s\n' 'a 52' 'b 48' >few.folded
	printf '%s\n' 'a 5200' 'b 4800' >many.folded
	printf '%s\n' 'a 6' 'b 4' >too-few.folded
	assert_share few.folded a 60
	run ! assert_share many.folded a 60
	run ! assert_share too-few.folded a 60
	run ! assert_share_at_least many.folded a 53
}

@test "what a test starts is ended with its descendants" {
	start sh -c 'sleep 100 & echo $! >child; wait'
	eventually test -s child
	stop_all
	[ ! -e "/proc/$PID" ]
	eventually test ! -e "/proc/$(cat child)/exe"
}

@test "an isolated command is process 1 of its own namespace" {
	needs_root
	assert_equal "$(isolated readlink /proc/self)" 1
}

@test "a test's cgroup holds what it starts there, and is removed" {
	make_cgroup
	start_in "$CGROUP" sleep 100
	common_teardown
	[ ! -e "$CGROUP" ]
}
