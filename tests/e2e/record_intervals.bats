# record --every and --keep.
load helpers

setup() {
	common_setup
	needs_bpf
	needs jq
	mkdir out
}

@test "the intervals of --every sum to the workload's CPU time, with no gap and nothing twice" {
	start_held "$WORKLOADS/split" 2.5
	start_recording -p "$PID" -F 4999 --every 1s -o 'out/%Y%m%d-%H%M%S.pb.gz' -o 'out/%Y%m%d-%H%M%S.json'
	kill -CONT "$PID"
	finish_recording
	files=(out/*.json)
	assert_between "${#files[@]}" 3 100
	assert_cpu_time "$(jq -s '[.[].profiles[].weights[]] | add' "${files[@]}")" 2.5 4999
	jq -se 'map(.flametap) | [.[:-1], .[1:]] | transpose |
		all(.[1].start_time - .[0].start_time - .[0].duration | fabs < 1e6)' "${files[@]}"
	"$FLAMETAP" convert out/*.pb.gz -o all.folded
	assert_split all.folded
	assert_equal "$(samples all.folded)" "$(jq -s '[.[].flametap.taken // 0] | add' "${files[@]}")"
	assert_contains "$(tr -d , <log)" "in all intervals: $(samples all.folded) taken"
}

@test "--keep leaves the newest files, and removes none that the pattern did not make" {
	strangers=(out/{notes.txt,p-keep.folded,p-20200101-000000.folded.bak,q-20200101-000000.folded})
	touch -d 2020-01-01 "${strangers[@]}"
	start sleep 100
	start_recording -p "$PID" --every 1s --keep 2 -d 3500ms -o 'out/p-%Y%m%d-%H%M%S.folded'
	finish_recording
	rm "${strangers[@]}"
	mapfile -t written < <(grep -oP 'wrote \K.*' log)
	assert_between "${#written[@]}" 3 5
	assert_equal "$(echo out/*)" "${written[*]: -2}"
}

@test "a name that would be the same for each interval is refused, as is --keep alone" {
	assert_refused '%' "$FLAMETAP" record -p $$ -d 1 --every 1s -o out/p.folded
	assert_refused --every "$FLAMETAP" record -p $$ -d 1 --keep 2 -o out/p.folded
}

@test "--keep removes nothing through a link that another user made" {
	mkdir "out/$(date +%Y)" elsewhere
	start sleep 100
	"$FLAMETAP" record -p "$PID" --every 1s -d 100ms -o 'out/%Y/%s.folded'
	mv out/*/*.folded elsewhere/1.folded
	ln -s ../elsewhere out/1999
	chown -h 65534 out/1999
	run -0 "$FLAMETAP" record -p "$PID" --every 1s --keep 1 -d 100ms -o 'out/%Y/%s.folded'
	test -e elsewhere/1.folded
}
