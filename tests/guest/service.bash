# The systemd unit, run by a real systemd.
# files: /lib/systemd/systemd scripts/dist/flametap.service
# kernel: 6.1
# shellcheck shell=bash

test_the_hardened_unit_serves_named_profiles_of_other_users_processes() {
	local units=/etc/systemd/system target
	mkdir -p $units /run /var/tmp /var/log /usr/bin
	cp "$ROOT/scripts/dist/flametap.service" $units/
	cp "$FLAMETAP" /usr/bin/flametap
	for target in sysinit basic; do
		echo '[Unit]' >$units/$target.target
	done
	mkdir $units/flametap.service.d
	printf '[Service]\nStandardOutput=append:%s\n' "$PWD/log" >$units/flametap.service.d/log.conf
	sysctl -w kernel.perf_event_paranoid=3
	cp "$WORKLOADS/split" split
	chmod 700 split
	# systemd wants to be process 1, and to own the mounts and the cgroups that it sees.
	mkdir /sys/fs/cgroup/systemd-test
	sh -c 'echo $$ >/sys/fs/cgroup/systemd-test/cgroup.procs; exec "$@"' sh \
		unshare -m -p -f --mount-proc sh -c './split 1000 &
			exec env container=test /lib/systemd/systemd --unit=flametap.service --log-target=console' >log 2>&1 &
	eventually wget -qO- http://127.0.0.1:6060/healthz || fail "$(cat log)"
	wget -qO p.pb.gz 'http://127.0.0.1:6060/debug/pprof/profile?seconds=2'
	echo 1 >/sys/fs/cgroup/systemd-test/cgroup.kill
	flametap convert p.pb.gz -o p.folded
	assert_share_at_least p.folded ';main;run;' 90 '^split;'
}
