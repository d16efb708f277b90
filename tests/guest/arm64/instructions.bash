# Samples in the instructions that make a frame and take it down.
# files: build/workloads/unwind/frames-pie build/workloads/unwind/frames-signed build/workloads/unwind/frames-clang
# files: build/workloads/unwind/frames-untabled build/workloads/unwind/go
# files: /usr/bin/jq tests/e2e/unwinding.bash tests/guest/arm64/helpers.sh
# kernel: 6.12
# shellcheck shell=bash
# shellcheck source=tests/guest/arm64/helpers.sh
source "$ROOT/tests/guest/arm64/helpers.sh"

test_samples_in_prologues_and_epilogues_have_the_same_callers_as_the_rest() {
	local variant
	# shellcheck disable=SC2016
	record -- sh -c 'for variant in pie signed clang untabled; do "$0-$variant" 2 prologues; done; "$1" 8' \
		"$UNWIND/frames" "$UNWIND/go"
	for variant in pie signed clang untabled; do
		only "^frames-$variant;.*;brief"
		assert_chain "$MAIN;prologues" brief
	done
	only '^go;'
	assert_whole_share 99.5
	assert_go_chains
}
