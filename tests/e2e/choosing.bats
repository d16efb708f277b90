#!/usr/bin/env bats
# --name, --unit, --container and --titles. Names are looked for in a PID namespace of the test's own.
# shellcheck disable=SC2016,SC2154

load helpers

setup() {
	common_setup
	needs_bpf
	ID=$(tr -d - </proc/sys/kernel/random/uuid)
}

# Runs the script on standard input in a PID namespace, with our helpers.
in_namespace() {
	isolated env ROOT="$ROOT" FLAMETAP="$FLAMETAP" WORKLOADS="$WORKLOADS" bash -ec '
		source "$ROOT/tests/e2e/assertions.bash"
		source "$ROOT/tests/e2e/sampling.bash"
		record() { "$FLAMETAP" record "$@" 2>log & RECORDER=$!; eventually is_sampling $RECORDER; }
		finish() { kill $RECORDER; wait $RECORDER; }
		sleeper() { cp /bin/sleep "$1"; "./$1" 100 & eventually has_name $! "${1:0:15}"; }
		run_in() { sh -c "echo 0 >$1/cgroup.procs && exec \"\$@\"" sh "${@:2}"; }
		eval "$1"' bash "$(cat)"
}

@test "--name takes the processes that fit, later and renamed ones too, and lets go of one that runs another program" {
	cp "$WORKLOADS/split" web-2
	cp "$WORKLOADS/split" web-x
	cp /bin/sh web-3
	for BASIC in 0 1; do
		FLAMETAP_TEST_LIMITS=basic=$BASIC in_namespace <<-'END'
			sleeper web-1
			sleeper a-name-of-over-15-bytes
			record --name 'web-[0-9]*,a-name-of-over-15-bytes' -F 999 -o p.folded -o p.json
			./web-2 0.3
			./web-3 -c 'exec ./web-x 0.1'
			perl -e '$0 = "web-45"; 1 while (times)[0] < 0.1'
			finish
			rm web-1 a-name*
		END
		assert_samples p.folded '^web-2;.*;main;run;' 200 400
		assert_samples p.folded '^web-45;' 50
		refute_samples p.folded '^(web-x|bash|perl);'
	done
	assert_equal "$(info p.json .target)" 'processes named web-[0-9]*, a-name-of-over-15-bytes'
}

@test "--name with --children keeps descendants whatever they are called" {
	cp /bin/sh parent
	in_namespace <<-'END'
		mkfifo go
		./parent -c 'read _ <go; "$0" 0.2; :' "$WORKLOADS/split" &
		eventually has_name $! parent
		parent=$!
		record --name parent --children -F 999 -o p.folded
		echo >go
		wait $parent
		finish
	END
	assert_samples p.folded '^split;' 130 270
}

@test "--unit follows a service through a restart, and leaves out its neighbours and namesakes further down" {
	make_cgroup
	mkdir -p "$CGROUP/$ID.service" "$CGROUP/other.service/$ID.service"
	cp "$WORKLOADS/split" before
	cp "$WORKLOADS/split" after
	CGROUP=$CGROUP ID=$ID in_namespace <<-'END'
		record --unit $ID -F 999 -o p.folded -o p.json
		run_in $CGROUP/$ID.service ./before 0.1
		rmdir $CGROUP/$ID.service
		mkdir -p $CGROUP/$ID.service/below
		run_in $CGROUP/$ID.service/below sh -c './after 0.1; :'
		run_in $CGROUP/other.service "$WORKLOADS/split" 0.1
		run_in $CGROUP/other.service/$ID.service "$WORKLOADS/split" 0.1
		finish
	END
	assert_samples p.folded '^before;.*;main;run;' 50 150
	assert_samples p.folded '^after;.*;main;run;' 50 150
	refute_samples p.folded '^split;'
}

@test "--container takes the start of an ID, in record with probes, in dump and in doctor" {
	make_cgroup
	mkdir "$CGROUP/libpod-$ID$ID.scope" "$CGROUP/libpod-conmon-$ID$ID.scope"
	CGROUP=$CGROUP ID=$ID in_namespace <<-'END'
		sleeper monitor
		echo $! >$CGROUP/libpod-conmon-$ID$ID.scope/cgroup.procs
		sleeper inside
		echo $! >$CGROUP/libpod-$ID$ID.scope/cgroup.procs
		"$FLAMETAP" dump --container containerd://${ID:0:12} >dump
		"$FLAMETAP" doctor --container ${ID:0:12} >doctor
		"$WORKLOADS/measures/calls" tight 100000000000 &
		eventually has_name $! calls
		busy=$!
		record --container ${ID:0:12} --count-calls calls:step --metric calls -o p.folded
		echo $busy >$CGROUP/libpod-$ID$ID.scope/cgroup.procs
		is_probed() { grep -A16 'r-xp.*/calls$' /proc/$busy/smaps | grep -q '^Anonymous: *[1-9]'; }
		eventually is_probed
		sleep 0.1
		finish
	END
	assert_matches "$(grep ^Process dump)" '^Process [0-9]+ \(inside\) Thread [0-9]+ "inside": blocked$'
	assert_contains "$(<doctor)" inside
	assert_samples p.folded '^calls;.*;step$'
}

@test "a name that fits nothing is refused with those that are near, and an ID that fits two with both" {
	make_cgroup
	mkdir "$CGROUP/web$ID.service" "$CGROUP/docker-$ID$ID.scope" "$CGROUP/docker-$ID${ID//?/0}.scope"
	cp /bin/sh postgres
	assert_refused "no process has such a name; did you mean 'postgres'?" \
		isolated ./postgres -c '"$0" record --name postgress -o p.json; exit' "$FLAMETAP"
	assert_refused "no such unit is running; did you mean 'web$ID'?" isolated "$FLAMETAP" dump --unit "wbe$ID"
	assert_refused "did you mean '${ID:0:12}'?" isolated "$FLAMETAP" serve --container "${ID:0:11}x"
	assert_refused "fits both" isolated "$FLAMETAP" record --container "$ID" -o p.json
	assert_refused "more than one target" "$FLAMETAP" record --name sh -p 1 -o p.json
	assert_refused "more than one target" "$FLAMETAP" record --name sh --unit cron -o p.json
	assert_refused "too many or too long" isolated "$FLAMETAP" record --name "*$ID$ID" -o p.json
}

@test "--titles labels each sample by the command line of its moment, and nothing has one without it" {
	local script='for (qw(first second)) { $0 = "db: <$_>"; $t += 0.15; 1 while (times)[0] < $t }'
	"$FLAMETAP" record --titles -o p.folded -o p.svg -o p.html -- sh -c '"$0" 0.1 hunter2; perl -e "$1"' "$WORKLOADS/split" "$script" 2>log
	assert_samples p.folded '^[^;]*/split 0.1 hunter2;' 50
	assert_samples p.folded '^db: <first>;' 80
	assert_samples p.folded '^db: <second>;' 80
	grep -q 'db: &lt;second&gt;' p.svg
	grep -q 'split 0.1 hunter2' p.html
	"$FLAMETAP" record -o p.json -- "$WORKLOADS/split" 0.05 hunter2 2>log
	run ! grep hunter2 p.json
}

@test "--titles reads a sleeping process, cuts a long line, and stops before the environment" {
	start env -i SECRET=hunter2 sleep 100 "$(printf '%0300d' 0)"
	eventually has_name "$PID" sleep
	assert_matches "$("$FLAMETAP" dump --titles -p "$PID")" '^Process [0-9]+ \(sleep 100 0{245}\.\.\.\) Thread'
	start env -i PAD=..... SECRET=hunter2 sleep 100
	eventually has_name "$PID" sleep
	# As a server does that needs more room for its title than its arguments had.
	printf 'a longer title\0' | dd of="/proc/$PID/mem" seek="$(cut -d' ' -f48 "/proc/$PID/stat")" oflag=seek_bytes conv=notrunc status=none
	assert_matches "$("$FLAMETAP" dump --titles -p "$PID")" '^Process [0-9]+ \(a longer title\) Thread'
}
