# The systemd unit, run by a real systemd.
# files: /lib/systemd/systemd scripts/dist/flametap.service
# files: build/workloads/layouts/stripped build/workloads/layouts/stripped.debug build/workloads/changing/generator
# kernel: 6.1
# shellcheck shell=bash

test_the_hardened_unit_serves_names_of_other_users_programs_stripped_ones_short_lived_ones_and_JITs() {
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
	cp "$WORKLOADS"/{split,layouts/stripped{,.debug},changing/generator} .
	chown nobody . split stripped* generator
	chmod 700 . split stripped* generator
	# Each short-lived one is a file that was never seen before.
	cat >targets <<-'EOF'
		./split 1000 &
		./stripped 1000 &
		./generator map private 1 1000 &
		while cp split brief && ./brief 0.05 && rm brief; do :; done
	EOF
	# systemd wants to be process 1, and to own the mounts and the cgroups that it sees.
	mkdir /sys/fs/cgroup/systemd-test
	sh -c 'echo $$ >/sys/fs/cgroup/systemd-test/cgroup.procs; exec "$@"' sh \
		unshare -m -p -f --mount-proc sh -c 'su nobody -c "sh targets" &
			exec env container=test /lib/systemd/systemd --unit=flametap.service --log-target=console' >log 2>&1 &
	eventually wget -qO- http://127.0.0.1:6060/healthz || fail "$(cat log)"
	wget -qO p.pb.gz 'http://127.0.0.1:6060/debug/pprof/profile?seconds=6'
	echo 1 >/sys/fs/cgroup/systemd-test/cgroup.kill
	flametap convert p.pb.gz -o p.folded
	assert_share_at_least p.folded ';main;run;' 90 '^split;'
	assert_share_at_least p.folded ';main;run;' 90 '^stripped;'
	assert_share_at_least p.folded ';main;run;' 50 '^brief;'
	assert_share_at_least p.folded ';main;for_even;.*even' 50 '^generator;'
	refute_contains "$(cat log)" openat2
}
