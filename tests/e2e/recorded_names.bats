#!/usr/bin/env bats
# What recordings show of names: options, advice, and code that has no file.

load helpers
load sampling
load symbols

setup() {
	common_setup
	needs_bpf
}

@test "inlined frames are marked and have their files and lines" {
	"$FLAMETAP" record --lines -o p.json -- "$PROGRAMS/layers-pie" 0.05
	assert_equal "$(jq -c '[.shared.frames[] | select(.name == "inner") | [.inlined, .file, .line]] | unique' p.json)" \
		"[[true,\"$LAYERS_SOURCE\",$(line_of "$LAYERS_SOURCE" 'runs inner')]]"
}

@test "a call that is the last instruction belongs to its function" {
	assert_matches "$(objdump -d --disassemble=ends_in_call "$PROGRAMS/oddities" | grep $'\t' | tail -n 1)" 'call.*<finish>'
	"$FLAMETAP" record --no-inline -o p.folded -- "$PROGRAMS/oddities" 0.06
	assert_share_at_least p.folded ';main;ends_in_call;finish(;|$)' 80
}

@test "a stripped function is one frame, and the summary says how to name it" {
	strip -o app "$PROGRAMS/layers-pie"
	"$FLAMETAP" record -o p.folded -- ./app 0.06 2>log
	assert_share_at_least p.folded ";\[app\+0x$(plus "$(address_of "$PROGRAMS/layers-pie" outer)" 0)\](;|\$)" 80
	assert_matches "$(<log)" "lack symbols.* (100|[89][0-9])\.[0-9]% +$PWD/app.*--debug-dir"
	mkdir builds && cp "$PROGRAMS/layers-pie" builds/app
	"$FLAMETAP" record --debug-dir builds -o p.folded -- ./app 0.06 2>log
	assert_share_at_least p.folded ';main;outer;middle;inner(;|$)' 80
	refute_contains "$(<log)" "%  $PWD/app"
}

@test "a stripped Go program is named" {
	"$FLAMETAP" record -o p.folded -- "$PROGRAMS/layers-go"
	assert_share_at_least p.folded ';runtime.main;main.main;main.outer(;|$)' 80
	assert_samples p.folded ';main.outer;main.inner(;|$)'
}

@test "BPF programs that are loaded and unloaded during the recording are named" {
	"$FLAMETAP" record -o p.folded -- "$PROGRAMS/bpf_burner" . first second
	assert_samples p.folded ';bpf_prog_[0-9a-f]+_first(;|$)' 40
	assert_samples p.folded ';bpf_prog_[0-9a-f]+_second(;|$)' 40
}

@test "they are named while another recording listens for them too" {
	"$FLAMETAP" record -o outer.folded -- "$FLAMETAP" record -o inner.folded -- "$PROGRAMS/bpf_burner" . first second
	for file in outer inner; do
		assert_samples $file.folded ';bpf_prog_[0-9a-f]+_first(;|$)' 40
		assert_samples $file.folded ';bpf_prog_[0-9a-f]+_second(;|$)' 40
	done
}

@test "a BPF program that was loaded before the recording is named" {
	start "$PROGRAMS/bpf_burner" gate early >loaded
	eventually test -s loaded
	start "$FLAMETAP" record -F 999 -o p.folded -p "$PID"
	eventually is_sampling "$PID"
	touch gate
	wait "$PID"
	assert_samples p.folded ';bpf_prog_[0-9a-f]+_early(;|$)' 40
}
