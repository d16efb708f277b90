# The least capabilities of docs/install.md. They depend on kernel.perf_event_paranoid, which only a guest may change.
# files: /usr/bin/setpriv
# shellcheck shell=bash

LEAST=+bpf,+perfmon
FULL=$LEAST,+sys_ptrace,+dac_read_search,+checkpoint_restore,+syslog

# as_nobody CAPABILITIES COMMAND...
as_nobody() {
	chmod 777 .
	/usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps "$1" --ambient-caps "$1" "${@:2}"
}

test_at_paranoia_3_CAP_PERFMON_is_ignored_and_the_message_says_so() {
	local status=0
	sysctl -w kernel.perf_event_paranoid=3
	as_nobody $LEAST flametap record -a -d 1 -o p.folded 2>log || status=$?
	assert_equal "$status $(wc -l <log)" '2 1'
	grep 'perf_event_paranoid is 3' log
}

test_CAP_BPF_and_CAP_PERFMON_are_enough_for_ones_own_command() {
	sysctl -w kernel.perf_event_paranoid=2
	as_nobody $LEAST flametap record -F 199 -o p.folded -- "$WORKLOADS/split" counted
	assert_split p.folded
	refute_samples p.folded do_syscall_64
}

test_doctor_is_right_about_whether_those_two_can_count_calls() {
	local verdict=ok
	sysctl -w kernel.perf_event_paranoid=2
	as_nobody $LEAST flametap record --user-only --count-calls ten -o p.json -- "$WORKLOADS/split" 0.01 || verdict=limited
	assert_matches "$(as_nobody $LEAST flametap doctor)" "$verdict +uprobes"
}

test_four_more_name_the_kernel_and_another_users_deleted_binary() {
	sysctl -w kernel.perf_event_paranoid=2
	cp "$WORKLOADS/split" split
	chmod 700 split
	./split 1000 &
	eventually has_name $! split
	rm split
	dd if=/dev/zero of=/dev/null &
	as_nobody $LEAST flametap record -p "$(jobs -p | paste -sd,)" -F 199 -d 1 -o least.folded
	as_nobody $FULL flametap record -p "$(jobs -p | paste -sd,)" -F 199 -d 1 -o full.folded
	assert_samples least.folded '^split;' 20
	refute_samples least.folded 'sixty|vfs_read'
	assert_share_at_least full.folded ';main;run;' 90 '^split;'
	assert_samples full.folded '^dd;.*;vfs_read'
}
