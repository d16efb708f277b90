#!/usr/bin/env bats
# Work that repeats in step with the sampler.

load helpers

setup() {
	common_setup
	needs_bpf
}

@test "a tenth of each sampling period gets a tenth of the samples, and the time adds up" {
	for rates in '999 999' '999 1998' '1000 100'; do
		"$FLAMETAP" record -F "${rates% *}" -o p.folded -o p.json -- "$WORKLOADS/rhythm" "${rates#* }" 1.2
		assert_share p.folded ';beat(;|$)' 10
		assert_cpu_time "$(seconds_in p.json)" 1.2 999
	done
}

@test "one page fault in ten is sampled fairly with a period of ten" {
	"$FLAMETAP" record -e page-faults --period 10 -o p.folded -- "$WORKLOADS/rhythm" faults 2000
	assert_share p.folded ';beat(;|$)' 10
	assert_near "$(samples p.folded ';(beat|rest)(;|$)')" 20000 1
}
