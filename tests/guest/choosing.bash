# The programs that choose targets by name, and that for tracepoints, must load on the oldest kernel too.
# files: build/workloads/measures/events
# kernel: 5.10
# shellcheck shell=bash disable=SC2016

test_a_name_and_a_unit_take_later_processes_with_their_titles() {
	local target recorder
	mkdir /sys/fs/cgroup/work.service
	cp "$WORKLOADS/split" work-1
	cp "$WORKLOADS/split" work-2
	./work-1 1000 &
	eventually has_name $! work-1
	kill -STOP $!
	for target in '--name=work-?' --unit=work; do
		"$FLAMETAP" record "$target" --titles -o p.folded &
		recorder=$!
		eventually is_sampling $recorder
		sh -c 'echo 0 >/sys/fs/cgroup/work.service/cgroup.procs; ./work-2 0.3; :'
		"$WORKLOADS/split" 0.1
		kill $recorder
		wait $recorder
		assert_samples p.folded '^\./work-2 0\.3;.*;main;run;' 10
		refute_samples p.folded '^[^;]*split'
	done
}

test_a_tracepoint_is_counted_exactly() {
	"$FLAMETAP" record -e syscalls:sys_enter_clock_nanosleep -o p.folded -- "$WORKLOADS/measures/events"
	assert_samples p.folded ';main;take_naps;' 50 50
}
