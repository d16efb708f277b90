# What needs a whole machine of our own: -a, CPUs that come and go, and the kernel's settings.
# files: /usr/bin/jq
# shellcheck shell=bash

CPU1=/sys/devices/system/cpu/cpu1/online

# Records the whole machine until SIGTERM.
start_whole_machine() {
	flametap record -a -F 199 -o p.folded -o p.json "$@" 2>log &
	RECORDER=$!
	eventually is_sampling "$RECORDER"
}

finish_recording() {
	kill -TERM "$RECORDER"
	wait "$RECORDER" || fail "$(cat log)"
	assert_accounted p.json p.folded
}

test_the_whole_machine_shows_a_workload_and_kernel_threads_but_not_the_idle_task() {
	start_whole_machine
	"$WORKLOADS/split" counted
	# The kernel frees a network namespace on a thread of its own.
	for _ in 1 2 3 4 5 6 7 8; do unshare -n true; done
	sleep 0.3
	finish_recording
	assert_split p.folded
	assert_samples p.folded '^kworker.*;kthread;worker_thread;'
	refute_samples p.folded 'outside this namespace|\[lost: '
	assert_equal "$(samples p.folded '^swapper')" "$(samples p.folded '^swapper.*(irq|sysvec|interrupt)')"
}

# In hundredths of a second.
softirq_time_of_cpu1() {
	awk '$1 == "cpu1" { print $8 }' /proc/stat
}

test_packets_that_an_idle_CPU_receives_are_shown() {
	local until
	ip link set lo up
	echo 2 >/sys/class/net/lo/queues/rx-0/rps_cpus
	taskset -c 0 flametap record -a -F 499 -o p.folded -o p.json 2>log &
	RECORDER=$!
	eventually is_sampling "$RECORDER"
	until=$(($(softirq_time_of_cpu1) + 20))
	taskset -c 0 ping -A -q -s 60000 127.0.0.1 &
	# It looks less often than `eventually`, which would keep that CPU from being idle.
	for _ in $(seq 60); do
		(($(softirq_time_of_cpu1) < until)) || break
		sleep 1
	done
	finish_recording
	echo 0 >/sys/class/net/lo/queues/rx-0/rps_cpus
	assert_samples p.folded '^swapper.*;net_rx_action;' 10
	assert_equal "$(samples p.folded '^swapper')" "$(samples p.folded '^swapper.*(irq|sysvec|interrupt)')"
}

test_idle_includes_the_idle_task() {
	flametap record -a --idle -d 1 -o p.folded
	assert_share_at_least p.folded '^swapper.*;do_idle' 30
}

test_a_CPU_that_was_offline_at_the_start_or_goes_and_comes_back_is_sampled() {
	cp "$WORKLOADS/split" first
	cp "$WORKLOADS/split" second
	echo 0 >$CPU1
	start_whole_machine
	"$WORKLOADS/split" counted
	echo 1 >$CPU1
	taskset -c 1 ./first 2
	echo 0 >$CPU1
	echo 1 >$CPU1
	taskset -c 1 ./second 2
	finish_recording
	assert_split p.folded
	assert_samples p.folded '^first;.*;run;' 30
	assert_samples p.folded '^second;.*;run;' 30
}

test_hidden_kernel_addresses_give_one_warning_and_a_profile() {
	local status=0
	sysctl -w kernel.kptr_restrict=2
	flametap doctor >findings
	flametap record -F 199 -o p.folded -- sh -c "'$WORKLOADS/split' counted; dd if=/dev/zero of=/dev/null count=20000" \
		2>log || status=$?
	sysctl -w kernel.kptr_restrict=0
	assert_equal "$status $(grep -c kptr_restrict log)" '0 1' || fail "$(cat log)"
	grep 'limited *kernel names.*kptr_restrict' findings
	assert_split p.folded
	refute_samples p.folded 'do_syscall_64'
}

test_a_recording_that_the_kernel_throttles_says_so() {
	start_whole_machine -F 999 --user-only
	sysctl -w kernel.perf_event_max_sample_rate=100
	"$WORKLOADS/split" counted
	sysctl -w kernel.perf_event_max_sample_rate=100000
	finish_recording
	assert_split p.folded
	grep throttl log
	assert_contains "$(info p.json '.notes[]')" throttl
}

# No kernel that old can be had from Debian, so this one is made to describe itself as one.
test_a_kernel_without_the_needed_features_gets_a_message_that_names_them() {
	local status=0 btf=/sys/kernel/btf/vmlinux name at
	cp $btf old.btf
	chmod u+w old.btf
	for name in bpf_prog_test_run_raw_tp BPF_MAP_TYPE_RINGBUF; do
		at=$(strings -t d old.btf | awk -v name="$name" '$2 == name { print $1 }')
		printf X | dd of=old.btf bs=1 seek="$at" conv=notrunc
	done
	unshare -m sh -c "mount --bind old.btf $btf && flametap record -a -d 1 -o p.folded" 2>log || status=$?
	assert_equal "$status $(wc -l <log)" '2 1'
	assert_matches "$(cat log)" 'lacks the BPF ring buffer \(Linux 5.8\), programs .* \(Linux 5.10\): use'
}
